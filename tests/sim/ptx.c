/* Each lane of a warp runs by itself until it returns or comes to a matrix instruction, where it
 * waits for the others. Only one runs at a time, which makes every instruction atomic. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx_program.h"

/* In a register that was never written. */
#define POISON 0xa5

struct lane {
	uint64_t *registers;
	const struct instruction *next;
};

struct warp {
	const struct ptx_launch *launch;
	const struct ptx_sm *sm;
	struct ptx_error *err;
	struct lane lanes[WARP_LANES];
};

static bool fail(const struct warp *warp, const struct instruction *at, const char *why)
{
	snprintf(warp->err->text, sizeof(warp->err->text), "line %u: %s: %s", at->line, at->opcode,
		 why);
	return false;
}

static uint64_t value(const struct lane *lane, struct operand operand)
{
	return lane->registers[operand.reg] + operand.offset;
}

static uint64_t type_mask(const struct instruction *instruction)
{
	return ~0ULL >> (64 - instruction->bits);
}

static uint64_t altered(const struct warp *warp, const struct instruction *at, uint64_t result)
{
	const struct ptx_sm *sm = warp->sm;

	return sm->alter_result ? sm->alter_result(result) & type_mask(at) : result;
}

static uint64_t fused_multiply_add(unsigned int bits, uint64_t a, uint64_t b, uint64_t c)
{
	union {
		uint64_t bits;
		double f64;
		float f32;
	} x = { a }, y = { b }, sum = { c };

	if (bits == 64)
		sum.f64 = fma(x.f64, y.f64, sum.f64);
	else
		sum.f32 = fmaf(x.f32, y.f32, sum.f32);
	return sum.bits;
}

static uint64_t extract(uint64_t word, uint8_t position, uint8_t length)
{
	return position >= 32 ? 0 : word >> position & ((1ULL << (length < 32 ? length : 32)) - 1);
}

/* The result of an instruction that touches only registers. */
static uint64_t calculate(const struct warp *warp, const struct lane *lane,
			  const struct instruction *at)
{
	const uint64_t mask = type_mask(at);
	const uint64_t a = value(lane, at->operands[1]) & mask;
	const uint64_t b = value(lane, at->operands[2]) & mask;
	const uint64_t c = value(lane, at->operands[3]) & mask;

	switch (at->operation) {
	case OP_ADD:
		return (a + b) & mask;
	case OP_AND:
		return a & b;
	case OP_EQUAL:
		return a == b;
	case OP_EXTRACT:
		return extract(a, (uint8_t)b, (uint8_t)c);
	case OP_FMA:
		return altered(warp, at, fused_multiply_add(at->bits, a, b, c) & mask);
	case OP_LESS:
		return a < b;
	case OP_LESS_OR_EQUAL:
		return a <= b;
	case OP_MOVE:
		return a;
	case OP_MULTIPLY:
		return a * b & mask;
	case OP_MULTIPLY_ADD:
		return (a * b + c) & mask;
	case OP_MULTIPLY_WIDE:
		return a * b;
	case OP_NEGATE:
		return -a & mask;
	case OP_NOT:
		return ~a & mask;
	case OP_NOT_EQUAL:
		return a != b;
	case OP_OR:
		return a | b;
	case OP_SELECT:
		return c ? a : b;
	case OP_SHIFT_LEFT:
		return b < at->bits ? a << b & mask : 0;
	case OP_SHIFT_RIGHT:
		return b < at->bits ? a >> b : 0;
	case OP_TRUNCATE:
		return (uint32_t)a;
	case OP_XOR:
		return a ^ b;
	default:
		abort();
	}
}

/* A vector is aligned as a whole. Returns NULL after a failure. */
static char *locate(const struct warp *warp, const struct instruction *at, uint64_t address,
		    size_t size)
{
	const size_t parameter_size = warp->launch->kernel->parameter_size;
	const uint64_t offset = address - PARAMETER_ADDRESS;
	char *bytes = NULL;

	if (address % size) {
		fail(warp, at, "misaligned address");
		return NULL;
	}
	if (at->operation != OP_LOAD_PARAMETER)
		bytes = warp->sm->locate(address, size);
	else if (offset < parameter_size && size <= parameter_size - offset)
		bytes = (char *)warp->launch->parameter + offset;
	if (!bytes)
		fail(warp, at, "illegal address");
	return bytes;
}

/* GPUs and their hosts are little-endian. */
static uint64_t read_number(const char *bytes, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return number;
}

static bool load(const struct warp *warp, const struct lane *lane, const struct instruction *at)
{
	const size_t count = at->count - 1;
	const size_t size = at->bits / 8;
	const char *bytes = locate(warp, at, value(lane, at->operands[count]), count * size);

	for (size_t i = 0; bytes && i < count; i++)
		lane->registers[at->operands[i].reg] = read_number(bytes + i * size, size);
	return bytes;
}

static bool store(const struct warp *warp, const struct lane *lane, const struct instruction *at)
{
	const size_t count = at->count - 1;
	const size_t size = at->bits / 8;
	char *bytes = locate(warp, at, value(lane, at->operands[0]), count * size);

	for (size_t i = 0; bytes && i < count; i++)
		memcpy(bytes + i * size, &lane->registers[at->operands[i + 1].reg], size);
	return bytes;
}

static bool update(const struct warp *warp, const struct lane *lane, const struct instruction *at)
{
	const size_t size = at->bits / 8;
	char *bytes = locate(warp, at, value(lane, at->operands[1]), size);

	if (!bytes)
		return false;

	const uint64_t before = read_number(bytes, size);
	const uint64_t operand = value(lane, at->operands[2]);
	const uint64_t after = at->operation == OP_ATOMIC_ADD ? before + operand : before | operand;

	memcpy(bytes, &after, size);
	lane->registers[at->operands[0].reg] = before;
	return true;
}

/* Leaves the lane at a return or a matrix instruction. */
static bool run_lane(const struct warp *warp, struct lane *lane)
{
	bool well = true;

	while (well) {
		const struct instruction *at = lane->next++;

		if (!value(lane, at->guard))
			continue;
		switch (at->operation) {
		case OP_RETURN:
		case OP_MMA:
			lane->next = at;
			return true;
		case OP_BRANCH:
			lane->next = &warp->launch->kernel->instructions[at->operands[0].offset];
			break;
		case OP_LOAD:
		case OP_LOAD_PARAMETER:
			well = load(warp, lane, at);
			break;
		case OP_STORE:
			well = store(warp, lane, at);
			break;
		case OP_ATOMIC_ADD:
		case OP_ATOMIC_OR:
			well = update(warp, lane, at);
			break;
		default:
			lane->registers[at->operands[0].reg] = calculate(warp, lane, at);
		}
	}
	return false;
}

/* Its operands are D, A, B and C. */
static bool meet(struct warp *warp, const struct instruction *at)
{
	const struct ptx_register_counts counts = ptx_mma_registers(at->mma);
	struct ptx_fragments fragments[WARP_LANES];

	for (unsigned int i = 0; i < WARP_LANES; i++) {
		const struct lane *lane = &warp->lanes[i];
		const struct operand *operand = &at->operands[counts.c];

		if (lane->next != at)
			return fail(warp, at, "only a part of the warp came");
		for (unsigned int r = 0; r < counts.a; r++)
			fragments[i].a[r] = value(lane, *operand++);
		for (unsigned int r = 0; r < counts.b; r++)
			fragments[i].b[r] = value(lane, *operand++);
		for (unsigned int r = 0; r < counts.c; r++)
			fragments[i].c[r] = value(lane, *operand++);
	}
	ptx_mma_multiply(at->mma, fragments);
	for (unsigned int i = 0; i < WARP_LANES; i++) {
		struct lane *lane = &warp->lanes[i];

		for (unsigned int r = 0; r < counts.c; r++)
			lane->registers[at->operands[r].reg] = altered(warp, at, fragments[i].c[r]);
		lane->next++;
	}
	return true;
}

static bool run_warp(struct warp *warp)
{
	for (;;) {
		const struct instruction *meeting = NULL;

		for (struct lane *lane = warp->lanes; lane < warp->lanes + WARP_LANES; lane++) {
			if (!run_lane(warp, lane))
				return false;
			if (lane->next->operation == OP_MMA)
				meeting = lane->next;
		}
		if (!meeting)
			return true;
		if (!meet(warp, meeting))
			return false;
	}
}

bool ptx_run_block(const struct ptx_launch *launch, unsigned int block, const struct ptx_sm *sm,
		   struct ptx_error *err)
{
	const struct ptx_kernel *kernel = launch->kernel;
	const size_t size = (size_t)WARP_LANES * kernel->registers * sizeof(uint64_t);
	uint64_t *registers = launch->threads % WARP_LANES ? NULL : malloc(size);
	struct warp warp = { launch, sm, err };
	bool well = registers || fail(&warp, kernel->instructions, "cannot start such a block");

	for (unsigned int first = 0; well && first < launch->threads; first += WARP_LANES) {
		memset(registers, POISON, size);
		for (unsigned int i = 0; i < WARP_LANES; i++) {
			uint64_t *own = registers + (size_t)i * kernel->registers;

			own[REGISTER_ZERO] = 0;
			own[REGISTER_TID] = first + i;
			own[REGISTER_CTAID] = block;
			own[REGISTER_NCTAID] = launch->blocks;
			own[REGISTER_SMID] = sm->id;
			warp.lanes[i] = (struct lane){ own, kernel->instructions };
		}
		well = run_warp(&warp);
	}
	free(registers);
	return well;
}
