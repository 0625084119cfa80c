// SPDX-License-Identifier: GPL-2.0
/* Registering the target's region, and comparing it with the model. See memory.h. */

#include <sys/mman.h>

#include "memory.h"

#define MARGIN		(4 * KIB + GUARD)
#define ARENA_SIZE	(REGION_SIZE + 2 * MARGIN)
#define RIGHTS		(ACCESS_ALL | IBV_ACCESS_FLUSH_GLOBAL)

static u8 fresh[ARENA_SIZE], expected[ARENA_SIZE], *arena;

struct rkey rkeys[NR_KEYS];
u8 *region, *model = expected + MARGIN;
u8 sample[8 * KIB];

static void fill_unlike_guard(u8 *buf, size_t len, u64 seed)
{
	fill(buf, len, seed);
	while (len--)
		buf[len] &= 0x7f;
}

static struct ibv_mr *add_key(enum key_kind key, struct ibv_pd *pd, u64 base, int access)
{
	struct ibv_mr *mr = pd ? ibv_reg_mr_iova2(pd, region, REGION_SIZE, base, access) : NULL;

	expect(mr);
	rkeys[key] = (struct rkey) { base, mr->rkey };
	return mr;
}

static void add_keys(u64 base)
{
	u32 good = add_key(KEY_GOOD, req.pd, base, RIGHTS)->rkey;

	add_key(KEY_TOP, req.pd, -(u64)(REGION_SIZE + GUARD), RIGHTS);
	add_key(KEY_BOTTOM, req.pd, GUARD, RIGHTS);
	add_key(KEY_NO_WRITE, req.pd, base, RIGHTS & ~IBV_ACCESS_REMOTE_WRITE);
	add_key(KEY_NO_READ, req.pd, base, RIGHTS & ~IBV_ACCESS_REMOTE_READ);
	add_key(KEY_NO_ATOMIC, req.pd, base, RIGHTS & ~IBV_ACCESS_REMOTE_ATOMIC);
	add_key(KEY_NO_FLUSH, req.pd, base, ACCESS_ALL);
	add_key(KEY_OTHER_PD, ibv_alloc_pd(req.ctx), base, RIGHTS);
	add_key(KEY_OTHER_CONTEXT, rsp.pd, base, RIGHTS);
	expect_eq(ibv_dereg_mr(add_key(KEY_DEREGISTERED, req.pd, base, RIGHTS)), 0);

	rkeys[KEY_WRONG_TAG] = (struct rkey) { base, good ^ 1 };
	rkeys[KEY_WRONG_INDEX] = (struct rkey) { base, good ^ 1U << 30 };
	rkeys[KEY_ZERO] = (struct rkey) { base, 0 };
}

/* All of this lasts as long as the process. */
void memory_open(void)
{
	arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	expect(arena != MAP_FAILED);
	region = arena + MARGIN;
	add_keys((uintptr_t)region);

	fill_guard(fresh, ARENA_SIZE);
	fill_unlike_guard(fresh + MARGIN, REGION_SIZE, 1);
	fill_unlike_guard(sample, sizeof(sample), 2);
}

void memory_reset(void)
{
	memcpy(arena, fresh, ARENA_SIZE);
	memcpy(expected, fresh, ARENA_SIZE);
}

void expect_guards(void)
{
	expect_same(arena, fresh, MARGIN);
	expect_same(region + REGION_SIZE, fresh, MARGIN);
}

void expect_memory(void)
{
	expect_guards();
	expect_same(region, model, REGION_SIZE);
}
