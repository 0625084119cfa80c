// SPDX-License-Identifier: GPL-2.0
/* How rings are handed to a program: the verbs' responses, mmap(), and what is in them. */
#include <sys/mman.h>

#include "bystander.h"
#include "raw.h"

#define ENTRIES	100

static size_t page_size;
static struct raw_queue cq, srq;

/* Returns a writable page between two read-only pages. */
static u8 *guarded_page(void)
{
	u8 *pages = mmap(NULL, 3 * page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	expect(pages != MAP_FAILED);
	expect_eq(mprotect(pages + page_size, page_size, PROT_READ | PROT_WRITE), 0);
	return pages + page_size;
}

/* A new ring gets the lowest free mmap offset, so a leaked ring changes the result. */
static u64 next_offset(void)
{
	struct raw_queue probe;

	raw_cq_create(&probe, &req, 1);
	raw_cq_destroy(&probe);
	return probe.ring.place.offset;
}

static void expect_bad_buffers_refused(struct command command, u8 *page)
{
	size_t whole = command.core_len + command.driver_len;
	u64 offset = next_offset();
	u8 *end = page + page_size;

	step("command %u", command.header.command);
	for (size_t len = command.core_len; len < whole; len += 4) {
		fill_guard(page, whole);
		expect_eq(command_issue(&command, page, len), EINVAL);
		expect_guard(page, whole);
	}

	expect_eq(command_issue(&command, end - whole + 4, whole), EFAULT);
	expect_eq(command_issue(&command, end - command.core_len, whole), EFAULT);
	expect_eq(command_issue(&command, end, whole), EFAULT);
	expect_eq(command_issue(&command, (void *)-page_size, whole), EFAULT);
	expect_eq(next_offset(), offset);
}

static void *map_ring(u64 offset, size_t size, int flags)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, req.ctx->cmd_fd, offset);
}

static bool can_map(u64 offset, size_t size, int flags)
{
	void *addr = map_ring(offset, size, flags);

	return addr != MAP_FAILED && !munmap(addr, size);
}

static void bad_responses(void)
{
	struct end end = req;
	u8 *page = guarded_page();

	end.pd = ibv_alloc_pd(req.ctx);
	expect(end.pd);
	raw_cq_create(&cq, &end, ENTRIES);
	raw_srq_create(&srq, &end, ENTRIES);

	expect_bad_buffers_refused(create_ah_command(&end), page);
	expect_bad_buffers_refused(create_cq_command(&end, ENTRIES), page);
	expect_bad_buffers_refused(create_srq_command(&end, ENTRIES), page);
	expect_bad_buffers_refused(create_qp_command(&cq, NULL), page);
	expect_bad_buffers_refused(create_qp_command(&cq, &srq), page);
	expect_bad_buffers_refused(resize_cq_command(&cq, 2 * ENTRIES), page);
	expect_bad_buffers_refused(resize_srq_command(&srq, 2 * ENTRIES), page);

	/* The CQ and the SRQ kept their rings, and no refused object refers to them or the PD. */
	step("after the refusals");
	expect(can_map(cq.ring.place.offset, cq.ring.place.size, MAP_SHARED));
	expect(can_map(srq.ring.place.offset, srq.ring.place.size, MAP_SHARED));
	raw_cq_destroy(&cq);
	raw_srq_destroy(&srq);
	expect_eq(ibv_dealloc_pd(end.pd), 0);
}

static void bad_mappings(void)
{
	struct mminfo place;
	void *addr;

	step("mapping");
	/* The bystander has rings at these offsets. */
	for (size_t offset = 0; offset < 8 * page_size; offset += page_size)
		expect(!can_map(offset, page_size, MAP_SHARED));

	raw_cq_create(&cq, &req, 4 * ENTRIES);
	raw_srq_create(&srq, &req, ENTRIES);
	place = cq.ring.place;
	expect(can_map(place.offset, place.size, MAP_SHARED));
	expect(!can_map(place.offset, place.size, MAP_PRIVATE));
	expect(!can_map(place.offset, place.size + page_size, MAP_SHARED));
	expect(!can_map(place.offset, place.size - page_size, MAP_SHARED));
	expect(!can_map(place.offset + page_size, place.size, MAP_SHARED));
	expect(!can_map(place.offset + page_size, place.size - page_size, MAP_SHARED));
	expect(!can_map(place.offset + (page_size << 32), place.size, MAP_SHARED));
	expect(!can_map(-page_size, place.size, MAP_SHARED));

	addr = map_ring(place.offset, place.size, MAP_SHARED);
	expect(mremap(addr, place.size, 2 * place.size, MREMAP_MAYMOVE) == MAP_FAILED);

	/* An offset becomes invalid with its ring, but an existing mapping keeps its pages. */
	expect_eq(raw_cq_resize(&cq, ENTRIES), 0);
	expect(!can_map(place.offset, place.size, MAP_SHARED));
	fill_guard(addr, place.size);
	place = cq.ring.place;
	raw_cq_destroy(&cq);
	raw_srq_destroy(&srq);
	expect(!can_map(place.offset, place.size, MAP_SHARED));
	expect_guard(addr, place.size);
}

/* A new ring must be zeroed. This then dirties it, to test the next ring that gets its pages. */
static void expect_fresh(const struct ring *ring)
{
	size_t start = offsetof(struct rxe_queue_buf, pad_1);
	const u8 *bytes = (u8 *)ring->buf;

	for (size_t i = start; i < ring->place.size; i++)
		if (bytes[i])
			fail("byte %zu of %u is %#x", i, ring->place.size, bytes[i]);
	fill_guard(ring->buf->data, ring->place.size - sizeof(*ring->buf));
}

static void fresh_rings(void)
{
	struct raw_qp qp;

	for (int round = 0; round < 3; round++) {
		step("fresh rings, round %d", round);
		raw_cq_create(&cq, &req, ENTRIES);
		raw_srq_create(&srq, &req, ENTRIES);
		raw_qp_create(&qp, &cq, NULL);
		expect_fresh(&cq.ring);
		expect_fresh(&srq.ring);
		expect_fresh(&qp.sq);
		expect_fresh(&qp.rq);

		expect_eq(raw_cq_resize(&cq, 2 * ENTRIES), 0);
		expect_eq(raw_srq_resize(&srq, ENTRIES / 2), 0);
		expect_fresh(&cq.ring);
		expect_fresh(&srq.ring);
		raw_qp_destroy(&qp);
		raw_srq_destroy(&srq);
		raw_cq_destroy(&cq);
	}
}

static void asks_for_rings(void)
{
	page_size = getpagesize();
	bad_responses();
	bad_mappings();
	fresh_rings();
}

const struct test_case cases[] = {
	CULPRIT(asks_for_rings),
	{}
};
