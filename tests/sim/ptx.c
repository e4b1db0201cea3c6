#include "ptx.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 64
#define LANES 1024

enum operation {
	PARAMETER,
	COPY,
	MAD,
	MAD_WIDE,
	ADD,
	AND,
	TO_REAL,
	MULTIPLY,
	TO_WHOLE,
	LOAD,
	STORE
};

static const char *const names[] = {
	"ld.param.u64",    "mov.u32 cvta.to.global.u64",
	"mad.lo.u32",      "mad.wide.u32",
	"add.u32",         "and.b32",
	"cvt.rn.f32.u32",  "mul.rn.f32",
	"cvt.rzi.u32.f32", "ld.global.u32",
	"st.global.u32",
};

/* A register or a literal, with a value for each thread of a block. */
static struct operand {
	char name[16];
	uint64_t whole[LANES];
	float real[LANES];
} operands[MOST];

static struct instruction {
	enum operation operation;
	struct operand *operands[4];
} program[MOST];

static size_t length;

static struct operand *find(const char *name)
{
	struct operand *operand = operands;

	while (operand < operands + MOST - 1 && operand->name[0] &&
	       strcmp(operand->name, name) != 0)
		operand++;
	if (!operand->name[0])
		for (size_t lane = 0; lane < LANES; lane++)
			operand->whole[lane] =
				strcmp(name, "%tid.x") == 0 ? lane : strtoull(name, NULL, 10);
	snprintf(operand->name, sizeof(operand->name), "%s", name);
	return operand;
}

static bool load_line(char *line)
{
	const char *word = strtok(line, " ,;[]");
	struct instruction *instruction = &program[length];

	if (!word || !isalpha((unsigned char)*word) || strcmp(word, "ret") == 0)
		return true;
	while (!strstr(names[instruction->operation], word))
		if (instruction->operation++ == STORE)
			return false;
	for (size_t i = 0; i < 4; i++) {
		word = strtok(NULL, " ,;[]");
		instruction->operands[i] = find(word ? word : "0");
	}
	return ++length < MOST;
}

bool ptx_load(const char *text)
{
	char copy[4096];
	bool known = true;

	snprintf(copy, sizeof(copy), "%s", text);
	for (char *rest = copy, *line; known && (line = strsep(&rest, "\n"));)
		known = load_line(line);
	return known;
}

static bool transfer(const struct ptx_memory *memory, uint64_t address, uint64_t *value, bool store)
{
	uint32_t word = (uint32_t)*value;

	if (address - memory->base > memory->size - sizeof(word))
		return false;
	if (store)
		memcpy(memory->bytes + (address - memory->base), &word, sizeof(word));
	else
		memcpy(&word, memory->bytes + (address - memory->base), sizeof(word));
	*value = word;
	return true;
}

#define EACH_LANE(statement)                          \
	for (size_t lane = 0; lane < threads; lane++) \
		statement;                            \
	break

static bool execute(const struct instruction *instruction, size_t threads, uint64_t parameter,
		    const struct ptx_memory *memory)
{
	struct operand *const *at = instruction->operands;
	uint64_t *to = at[0]->whole;
	uint64_t *a = at[1]->whole;
	const uint64_t *b = at[2]->whole;
	const uint64_t *c = at[3]->whole;
	bool inside = true;

	switch (instruction->operation) {
	case PARAMETER:
		EACH_LANE(to[lane] = parameter);
	case COPY:
		EACH_LANE(to[lane] = a[lane]);
	case MAD:
		EACH_LANE(to[lane] = (uint32_t)(a[lane] * b[lane] + c[lane]));
	case MAD_WIDE:
		EACH_LANE(to[lane] = a[lane] * b[lane] + c[lane]);
	case ADD:
		EACH_LANE(to[lane] = (uint32_t)(a[lane] + b[lane]));
	case AND:
		EACH_LANE(to[lane] = a[lane] & b[lane]);
	case TO_REAL:
		EACH_LANE(at[0]->real[lane] = (float)a[lane]);
	case MULTIPLY:
		EACH_LANE(at[0]->real[lane] = at[1]->real[lane] * at[2]->real[lane]);
	case TO_WHOLE:
		EACH_LANE(to[lane] = (uint32_t)at[1]->real[lane]);
	case LOAD:
		EACH_LANE(inside &= transfer(memory, a[lane], &to[lane], false));
	case STORE:
		EACH_LANE(inside &= transfer(memory, to[lane], &a[lane], true));
	}
	return inside;
}

bool ptx_run(unsigned int blocks, unsigned int threads, uint64_t parameter,
	     const struct ptx_memory *memory)
{
	struct operand *block_number = find("%ctaid.x");
	struct operand *block_size = find("%ntid.x");
	bool inside = threads <= LANES;

	for (unsigned int block = 0; inside && block < blocks; block++) {
		for (size_t lane = 0; lane < threads; lane++) {
			block_number->whole[lane] = block;
			block_size->whole[lane] = threads;
		}
		for (size_t i = 0; i < length; i++)
			inside &= execute(&program[i], threads, parameter, memory);
	}
	return inside;
}
