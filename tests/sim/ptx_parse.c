#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "ptx_program.h"

#define MOST_BANKS 8
#define MOST_LABELS 64

struct ptx_module {
	struct ptx_kernel *kernels;
};

/* An opcode is a stem and one of its types. In `operands`, r is a register, v a register or a
 * constant, a an address and l a label; braces and commas stand for themselves. */
static const struct form {
	const char *stem, *types;
	enum operation operation;
	const char *operands;
} forms[] = {
	{ "add", "s32 s64", OP_ADD, "r,v,v" },
	{ "and", "b32 b64", OP_AND, "r,v,v" },
	{ "atom.global.add", "u32 u64", OP_ATOMIC_ADD, "r,a,v" },
	{ "atom.global.or", "b32 b64", OP_ATOMIC_OR, "r,a,v" },
	{ "bfe", "u32", OP_EXTRACT, "r,v,v,v" },
	{ "bra", "", OP_BRANCH, "l" },
	{ "bra.uni", "", OP_BRANCH, "l" },
	{ "cvt.u32", "u64", OP_TRUNCATE, "r,r" },
	{ "cvt.u64", "u32", OP_MOVE, "r,r" },
	{ "cvta.to.global", "u64", OP_MOVE, "r,r" },
	{ "fma.rn", "f32 f64", OP_FMA, "r,r,r,r" },
	{ "ld.global", "u32 u64 f32 f64", OP_LOAD, "r,a" },
	{ "ld.global.v4", "u32", OP_LOAD, "{r,r,r,r},a" },
	{ "ld.param", "u32 u64", OP_LOAD_PARAMETER, "r,a" },
	{ "ld.param.v2", "u32", OP_LOAD_PARAMETER, "{r,r},a" },
	{ "ld.v4", "u32", OP_LOAD, "{r,r,r,r},a" },
	{ "mad.lo", "s32 s64", OP_MULTIPLY_ADD, "r,v,v,v" },
	{ "mov", "b32 b64 u32 u64", OP_MOVE, "r,v" },
	{ "mul.lo", "s32 s64", OP_MULTIPLY, "r,v,v" },
	{ "mul.wide", "u32", OP_MULTIPLY_WIDE, "r,v,v" },
	{ "neg", "s32 s64", OP_NEGATE, "r,v" },
	{ "not", "b32 b64", OP_NOT, "r,v" },
	{ "or", "b32 b64", OP_OR, "r,v,v" },
	{ "ret", "", OP_RETURN, "" },
	{ "selp", "b32 b64 u32 u64", OP_SELECT, "r,v,v,r" },
	{ "setp.eq", "s32 s64", OP_EQUAL, "r,v,v" },
	{ "setp.le", "u32 u64", OP_LESS_OR_EQUAL, "r,v,v" },
	{ "setp.lt", "u32 u64", OP_LESS, "r,v,v" },
	{ "setp.ne", "s32 s64", OP_NOT_EQUAL, "r,v,v" },
	{ "shl", "b32 b64", OP_SHIFT_LEFT, "r,v,v" },
	{ "shr", "u32 u64", OP_SHIFT_RIGHT, "r,v,v" },
	{ "st.global", "u32 u64", OP_STORE, "a,r" },
	{ "st.global.v4", "u32", OP_STORE, "a,{r,r,r,r}" },
	{ "st.v4", "u32", OP_STORE, "a,{r,r,r,r}" },
	{ "xor", "b32 b64", OP_XOR, "r,v,v" },
};

static const char *const special_registers[FIRST_DECLARED] = {
	[REGISTER_TID] = "%tid.x",
	[REGISTER_CTAID] = "%ctaid.x",
	[REGISTER_NCTAID] = "%nctaid.x",
	[REGISTER_SMID] = "%smid",
};

/* What a kernel's text has named so far. */
struct scope {
	char parameter[NAME_SIZE];
	struct {
		char prefix[NAME_SIZE];
		unsigned int first, count;
	} banks[MOST_BANKS];
	struct {
		char name[NAME_SIZE];
		size_t index;
	} labels[MOST_LABELS];
	size_t bank_count, label_count;
};

struct parser {
	const char *rest;
	unsigned int line;
	char token[NAME_SIZE]; /* the next: a word, one other character, or empty at the end */
	struct ptx_kernel *kernel;
	struct scope scope;
	struct ptx_error *err;
};

static bool refuse(const struct parser *parser, const char *what, const char *text)
{
	snprintf(parser->err->text, sizeof(parser->err->text), "line %u: %s '%s'", parser->line,
		 what, text);
	return false;
}

static bool unexpected(const struct parser *parser)
{
	return refuse(parser, "unexpected", parser->token);
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_$%.-", c));
}

static void advance(struct parser *parser)
{
	const char *at = parser->rest;
	size_t length = 0;

	for (; isspace((unsigned char)*at) || strncmp(at, "//", 2) == 0;
	     at = *at == '/' ? strchrnul(at, '\n') : at + 1)
		parser->line += *at == '\n';
	while (length < NAME_SIZE - 1 && is_in_word(at[length]))
		length++;
	length += !length && *at;
	memcpy(parser->token, at, length);
	parser->token[length] = '\0';
	parser->rest = at + length;
}

static bool accept(struct parser *parser, const char *token)
{
	if (strcmp(parser->token, token) != 0)
		return false;
	advance(parser);
	return true;
}

static bool expect(struct parser *parser, const char *token)
{
	return accept(parser, token) || unexpected(parser);
}

static bool take_word(struct parser *parser, char word[NAME_SIZE])
{
	if (!is_in_word(parser->token[0]))
		return unexpected(parser);
	memcpy(word, parser->token, NAME_SIZE);
	advance(parser);
	return true;
}

static bool take_number(struct parser *parser, uint64_t *number)
{
	char *end;

	*number = strtoull(parser->token, &end, 0);
	if (end == parser->token || *end)
		return unexpected(parser);
	advance(parser);
	return true;
}

static bool take_register(struct parser *parser, unsigned int *reg)
{
	const struct scope *scope = &parser->scope;

	for (size_t i = 0; i < scope->bank_count; i++) {
		const size_t length = strlen(scope->banks[i].prefix);
		char *end;

		if (strncmp(parser->token, scope->banks[i].prefix, length) != 0 ||
		    !isdigit((unsigned char)parser->token[length]))
			continue;

		const unsigned long number = strtoul(parser->token + length, &end, 10);

		if (*end || number >= scope->banks[i].count)
			break;
		*reg = scope->banks[i].first + (unsigned int)number;
		advance(parser);
		return true;
	}
	return refuse(parser, "no such register as", parser->token);
}

static bool take_value(struct parser *parser, struct operand *operand)
{
	for (unsigned int reg = REGISTER_TID; reg < FIRST_DECLARED; reg++) {
		if (accept(parser, special_registers[reg])) {
			operand->reg = reg;
			return true;
		}
	}
	if (accept(parser, parser->scope.parameter)) {
		operand->offset = PARAMETER_ADDRESS;
		return true;
	}
	return parser->token[0] == '%' ? take_register(parser, &operand->reg)
				       : take_number(parser, &operand->offset);
}

static bool take_address(struct parser *parser, struct operand *operand)
{
	uint64_t offset = 0;

	if (!expect(parser, "[") || !take_value(parser, operand) ||
	    (accept(parser, "+") && !take_number(parser, &offset)))
		return false;
	operand->offset += offset;
	return expect(parser, "]");
}

static bool take_operands(struct parser *parser, const char *pattern, struct instruction *to)
{
	bool taken = true;

	for (; taken && *pattern; pattern++) {
		if (*pattern == 'r')
			taken = take_register(parser, &to->operands[to->count++].reg);
		else if (*pattern == 'v')
			taken = take_value(parser, &to->operands[to->count++]);
		else if (*pattern == 'a')
			taken = take_address(parser, &to->operands[to->count++]);
		else if (*pattern == 'l')
			taken = take_word(parser, to->label);
		else
			taken = expect(parser, (char[]){ *pattern, '\0' });
	}
	return taken;
}

static bool take_mma_operands(struct parser *parser, struct instruction *to)
{
	static const char *const vectors[] = { [1] = "{r}", [2] = "{r,r}", [4] = "{r,r,r,r}" };
	const struct ptx_register_counts counts = ptx_mma_registers(to->mma);
	char pattern[NAME_SIZE];

	snprintf(pattern, sizeof(pattern), "%s,%s,%s,%s", vectors[counts.c], vectors[counts.a],
		 vectors[counts.b], vectors[counts.c]);
	to->operation = OP_MMA;
	return take_operands(parser, pattern, to);
}

static bool has_form(const char *opcode, const struct form *form)
{
	const size_t length = strlen(form->stem);
	const char *type = opcode + length + 1;

	if (!form->types[0])
		return strcmp(opcode, form->stem) == 0;
	return strncmp(opcode, form->stem, length) == 0 && opcode[length] == '.' &&
	       strlen(type) == 3 && strstr(form->types, type);
}

/* What follows the opcode. */
static bool take_instruction(struct parser *parser, struct instruction *to)
{
	const char *type = strrchr(to->opcode, '.');

	to->bits = type && strstr(type, "64") ? 64 : 32;
	to->mma = ptx_mma_find(to->opcode);
	if (to->mma)
		return take_mma_operands(parser, to);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (has_form(to->opcode, &forms[i])) {
			to->operation = forms[i].operation;
			return take_operands(parser, forms[i].operands, to);
		}
	}
	return refuse(parser, "unknown opcode", to->opcode);
}

static bool append(struct parser *parser, const struct instruction *instruction)
{
	struct ptx_kernel *kernel = parser->kernel;
	struct instruction *longer =
		reallocarray(kernel->instructions, kernel->count + 1, sizeof(*longer));

	if (!longer)
		return refuse(parser, "no memory for", kernel->name);
	kernel->instructions = longer;
	longer[kernel->count++] = *instruction;
	return true;
}

/* .reg .b32 %r<60> */
static bool take_bank(struct parser *parser)
{
	struct scope *scope = &parser->scope;
	char type[NAME_SIZE];
	uint64_t count;

	if (scope->bank_count == MOST_BANKS)
		return refuse(parser, "too many kinds of register in", parser->kernel->name);
	if (!take_word(parser, type) ||
	    !take_word(parser, scope->banks[scope->bank_count].prefix) || !expect(parser, "<") ||
	    !take_number(parser, &count) || !expect(parser, ">"))
		return false;
	scope->banks[scope->bank_count].first = parser->kernel->registers;
	scope->banks[scope->bank_count++].count = (unsigned int)count;
	parser->kernel->registers += (unsigned int)count;
	return true;
}

static bool add_label(struct parser *parser, const char name[NAME_SIZE])
{
	struct scope *scope = &parser->scope;

	if (scope->label_count == MOST_LABELS)
		return refuse(parser, "too many labels in", parser->kernel->name);
	memcpy(scope->labels[scope->label_count].name, name, NAME_SIZE);
	scope->labels[scope->label_count++].index = parser->kernel->count;
	return true;
}

static bool take_statement(struct parser *parser)
{
	struct instruction instruction = { .guard.offset = 1, .line = parser->line };

	if (accept(parser, ".reg"))
		return take_bank(parser) && expect(parser, ";");
	if (accept(parser, "@")) {
		instruction.guard.offset = 0;
		if (!take_register(parser, &instruction.guard.reg))
			return false;
	}
	if (!take_word(parser, instruction.opcode))
		return false;
	if (!instruction.guard.reg && accept(parser, ":"))
		return add_label(parser, instruction.opcode);
	return take_instruction(parser, &instruction) && expect(parser, ";") &&
	       append(parser, &instruction);
}

static bool resolve_label(struct parser *parser, struct instruction *branch)
{
	for (size_t i = 0; i < parser->scope.label_count; i++) {
		if (strcmp(parser->scope.labels[i].name, branch->label) == 0) {
			branch->operands[0].offset = parser->scope.labels[i].index;
			return true;
		}
	}
	parser->line = branch->line;
	return refuse(parser, "no such label as", branch->label);
}

/* (.param .align 8 .b8 NAME[40]) */
static bool take_parameter(struct parser *parser)
{
	uint64_t alignment;
	uint64_t size = 0;
	const bool taken = expect(parser, "(") && expect(parser, ".param") &&
			   expect(parser, ".align") && take_number(parser, &alignment) &&
			   expect(parser, ".b8") && take_word(parser, parser->scope.parameter) &&
			   expect(parser, "[") && take_number(parser, &size) &&
			   expect(parser, "]") && expect(parser, ")");

	parser->kernel->parameter_size = size;
	return taken;
}

static bool take_kernel(struct parser *parser, struct ptx_module *module)
{
	struct ptx_kernel *kernel = calloc(1, sizeof(*kernel));

	if (!kernel)
		return refuse(parser, "no memory for", parser->token);
	*kernel = (struct ptx_kernel){ .registers = FIRST_DECLARED, .next = module->kernels };
	module->kernels = parser->kernel = kernel;
	memset(&parser->scope, 0, sizeof(parser->scope));
	if (!expect(parser, ".visible") || !expect(parser, ".entry") ||
	    !take_word(parser, kernel->name) || !take_parameter(parser) || !expect(parser, "{"))
		return false;
	while (!accept(parser, "}"))
		if (!take_statement(parser))
			return false;
	for (size_t i = 0; i < kernel->count; i++)
		if (kernel->instructions[i].operation == OP_BRANCH &&
		    !resolve_label(parser, &kernel->instructions[i]))
			return false;
	return append(parser, &(struct instruction){ OP_RETURN, 32, .guard.offset = 1 });
}

static bool take_module(struct parser *parser, struct ptx_module *module)
{
	char ignored[NAME_SIZE];
	bool taken = expect(parser, ".version") && take_word(parser, ignored) &&
		     expect(parser, ".target") && take_word(parser, ignored) &&
		     expect(parser, ".address_size") && expect(parser, "64");

	while (taken && parser->token[0])
		taken = take_kernel(parser, module);
	return taken;
}

struct ptx_module *ptx_module_create(const char *text, struct ptx_error *err)
{
	struct parser parser = { text, 1, .err = err };
	struct ptx_module *module = calloc(1, sizeof(*module));

	advance(&parser);
	if (module ? take_module(&parser, module) : refuse(&parser, "no memory for", parser.token))
		return module;
	ptx_module_destroy(module);
	return NULL;
}

void ptx_module_destroy(struct ptx_module *module)
{
	while (module && module->kernels) {
		struct ptx_kernel *kernel = module->kernels;

		module->kernels = kernel->next;
		free(kernel->instructions);
		free(kernel);
	}
	free(module);
}

const struct ptx_kernel *ptx_find_kernel(const struct ptx_module *module, const char *name)
{
	const struct ptx_kernel *kernel = module->kernels;

	while (kernel && strcmp(kernel->name, name) != 0)
		kernel = kernel->next;
	return kernel;
}
