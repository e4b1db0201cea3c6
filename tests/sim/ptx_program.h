/* What ptx_parse.c makes of the text, and ptx.c runs. */
#pragma once

#include "ptx.h"
#include "ptx_mma.h"

#define MOST_OPERANDS 14
#define NAME_SIZE 64
/* Where the kernel's parameter lies in its own state space. */
#define PARAMETER_ADDRESS 0x1000U

enum operation {
	OP_ADD,
	OP_AND,
	OP_ATOMIC_ADD,
	OP_ATOMIC_OR,
	OP_BRANCH,
	OP_EQUAL,
	OP_EXTRACT,
	OP_FMA,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_LOAD,
	OP_LOAD_PARAMETER,
	OP_MMA,
	OP_MOVE,
	OP_MULTIPLY,
	OP_MULTIPLY_ADD,
	OP_MULTIPLY_WIDE,
	OP_NEGATE,
	OP_NOT,
	OP_NOT_EQUAL,
	OP_OR,
	OP_RETURN,
	OP_SELECT,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_STORE,
	OP_TRUNCATE,
	OP_XOR,
};

/* The declared registers come after these. */
enum {
	REGISTER_ZERO,
	REGISTER_TID,
	REGISTER_CTAID,
	REGISTER_NCTAID,
	REGISTER_SMID,
	FIRST_DECLARED
};

/* Its value is the register's plus the offset, which serves for constants and addresses too. A
 * label's is the index of its instruction. */
struct operand {
	unsigned int reg;
	uint64_t offset;
};

struct instruction {
	enum operation operation;
	unsigned int bits;    /* of the opcode's last type */
	struct operand guard; /* it runs unless this is 0 */
	unsigned int count;
	struct operand operands[MOST_OPERANDS]; /* as written, with vectors spread out */
	const struct ptx_mma *mma;
	unsigned int line;
	char opcode[NAME_SIZE];
	char label[NAME_SIZE]; /* that it branches to */
};

struct ptx_kernel {
	char name[NAME_SIZE];
	size_t parameter_size;
	unsigned int registers;
	size_t count;
	struct instruction *instructions; /* the last returns */
	struct ptx_kernel *next;
};
