// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: faults that fail, and faults that userfaultfd holds up. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "paged.h"

#define LEN	(8 * PAGE)
#define WORKERS	32	/* the workers that one user's faults may occupy */

size_t buf_size = 256 * KIB;

/* The ways in which a QP accesses a page */
enum way { SOURCE, READ_SINK, RECEIVE, WRITE_TARGET, READ_TARGET, ATOMIC_TARGET };

static const struct {
	enum ibv_wr_opcode op;
	struct end *end;
	enum ibv_wc_status refusal;
} ways[] = {
	[SOURCE]	= { IBV_WR_RDMA_WRITE, &req, IBV_WC_LOC_PROT_ERR },
	[READ_SINK]	= { IBV_WR_RDMA_READ, &req, IBV_WC_LOC_PROT_ERR },
	[RECEIVE]	= { IBV_WR_SEND, &rsp, IBV_WC_REM_OP_ERR },
	[WRITE_TARGET]	= { IBV_WR_RDMA_WRITE, &rsp, IBV_WC_REM_ACCESS_ERR },
	[READ_TARGET]	= { IBV_WR_RDMA_READ, &rsp, IBV_WC_REM_ACCESS_ERR },
	[ATOMIC_TARGET]	= { IBV_WR_ATOMIC_FETCH_AND_ADD, &rsp, IBV_WC_REM_ACCESS_ERR },
};

/* Every kind of access touches the page at offset LEN / 2. */
static void start_access(enum way way)
{
	if (way == RECEIVE)
		post_recv(&rsp, 1, 0, LEN);
	if (way == ATOMIC_TARGET)
		post_send(&req, ways[way].op, 1, LEN / 2, sizeof(u64));
	else
		post_send(&req, ways[way].op, 1, 0, LEN);
}

static void finish_access(enum way way, bool refused)
{
	expect_send(&req, 1, refused ? ways[way].refusal : IBV_WC_SUCCESS);
	if (way == RECEIVE)
		expect_recv(&rsp, 1, refused ? IBV_WC_LOC_PROT_ERR : IBV_WC_SUCCESS);
	else if (refused && ways[way].end == &rsp)
		expect_qp_event(&rsp, IBV_EVENT_QP_ACCESS_ERR);
}

enum page_change { UNMAP, MOVE, FORBID, WRITE_PROTECT, TRUNCATE };

static void change_page(enum page_change page_change, u8 *page, int fd, u8 *elsewhere)
{
	switch (page_change) {
	case UNMAP:
		expect_eq(munmap(page, PAGE), 0);
		break;
	case MOVE:
		expect(mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) ==
		       elsewhere);
		break;
	case FORBID:
	case WRITE_PROTECT:
		expect_eq(mprotect(page, PAGE, page_change == FORBID ? PROT_NONE : PROT_READ), 0);
		break;
	case TRUNCATE:
		expect_eq(ftruncate(fd, LEN / 2), 0);
		break;
	}
}

/* Each kind of access succeeds, and is then repeated after its page has changed. */
static void lost_page(long page_change)
{
	for (enum way way = 0; way < ARRAY_SIZE(ways); way++) {
		bool reads = way == SOURCE || way == READ_TARGET;
		int mark = defer_mark(), fd = defer_close(memfd_create("odp", 0));
		struct end *end = ways[way].end;
		u8 *buf, *elsewhere = map_buffer(PAGE, MAP_PRIVATE, -1);

		step("way %d", way);
		expect_eq(ftruncate(fd, LEN), 0);
		buf = map_buffer(LEN, MAP_SHARED, fd);
		use_buffer(end, buf, paged_mr(end, buf, LEN, (way + page_change) % 2));
		pair_connect();
		start_access(way);
		finish_access(way, false);

		change_page(page_change, buf + LEN / 2, fd, elsewhere);
		start_access(way);
		finish_access(way, page_change != WRITE_PROTECT || !reads);
		undo_since(mark);
	}
}

/* The part of a receive buffer that the message does not reach need not be mapped. */
static void hole_behind_the_message(long unused)
{
	use_paged_buffer(&rsp, EXPLICIT);
	pair_connect();
	expect_eq(munmap(rsp.buf + PAGE, PAGE), 0);
	post_recv(&rsp, 1, 0, LEN);
	post_send(&req, IBV_WR_SEND, 1, 0, PAGE);
	finish_access(RECEIVE, false);
}

static void outside_the_process(long unused)
{
	u8 *stack = mmap((void *)(1UL << 36), PAGE, PROT_READ,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_GROWSDOWN, -1, 0);
	const uintptr_t addresses[] = { 0, (uintptr_t)stack - 8, 1UL << 47, -10UL * MIB, -16UL };

	expect(stack != MAP_FAILED);
	use_paged_buffer(&rsp, IMPLICIT);
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		int mark = defer_mark();
		struct work work;

		step("address %#lx", addresses[i]);
		pair_connect();
		work_init(&work, &req, IBV_WR_RDMA_READ, 1, 0, 8);
		work_target(&work, (void *)addresses[i], rsp.mr->rkey);
		post_work(&req, &work);
		finish_access(READ_TARGET, true);
		undo_since(mark);
	}
}

/* UC cannot NAK, so it drops the message. The next one succeeds once the page is accessible. */
static void uc_loses_one_message(long unused)
{
	double deadline = deadline_start();
	u64 dropped = port_counter(&rsp, "rx_bad_key");

	params.type = IBV_QPT_UC;
	params.access = IBV_ACCESS_REMOTE_WRITE;
	use_paged_buffer(&rsp, EXPLICIT);
	pair_connect();
	expect_eq(mprotect(rsp.buf, PAGE, PROT_NONE), 0);
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, 100);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	while (port_counter(&rsp, "rx_bad_key") == dropped)
		deadline_wait(deadline, "the drop");

	expect_eq(mprotect(rsp.buf, PAGE, PROT_READ | PROT_WRITE), 0);
	transfer(IBV_WR_RDMA_WRITE_WITH_IMM, 0, 100);
}

/* Returns a userfaultfd that blocks faults on @page until resolve_fault(). */
static int trap_faults(u8 *page)
{
	struct uffdio_register range = {
		.range = { (uintptr_t)page, PAGE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		skip("needs userfaultfd");
	defer_close(fd);
	expect_eq(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }), 0);
	expect_eq(ioctl(fd, UFFDIO_REGISTER, &range), 0);
	return fd;
}

static void await_fault(int fd)
{
	expect_eq(poll(&(struct pollfd){ fd, POLLIN }, 1, 30 * 1000), 1);
}

static void resolve_fault(int fd, u8 *page, const u8 *content)
{
	struct uffdio_copy copy = { (uintptr_t)page, (uintptr_t)content, PAGE };

	expect_eq(ioctl(fd, UFFDIO_COPY, &copy), 0);
}

/* Checks that other QPs make progress on the same devices and the same MRs. */
static void others_go_on(void)
{
	struct end old_req = req, old_rsp = rsp;

	pair_connect();
	transfer(IBV_WR_SEND, 2 * LEN, LEN);
	transfer(IBV_WR_RDMA_READ, 4 * LEN, LEN);
	req = old_req;
	rsp = old_rsp;
}

static void slow_fault(long way)
{
	static u8 content[PAGE];
	struct end *end = ways[way].end;
	u64 naks = port_counter(&rsp, "page_fault_rnr_naks");
	u8 *page;
	int fd;

	use_paged_buffer(end, EXPLICIT);
	page = end->buf + LEN / 2;
	fd = trap_faults(page);
	fill(content, PAGE, way);
	fill(end->peer->buf, LEN, 100 + way);

	/* Without any response, the request would run out of retries in 0.54 s. */
	params.timeout = 15;
	params.retry_cnt = 2;
	pair_connect();
	pair_reset();
	start_access(way);
	await_fault(fd);
	others_go_on();
	usleep(800 * 1000);
	expect_empty(req.scq);

	resolve_fault(fd, page, content);
	finish_access(way, false);
	if (way == ATOMIC_TARGET)
		expect_same(req.buf + LEN / 2, content, sizeof(u64));
	else
		expect_same(req.buf, rsp.buf, LEN);
	if (way == SOURCE || way == READ_TARGET)
		expect_same(end->peer->buf + LEN / 2, content, PAGE);
	expect_eq(port_counter(&rsp, "page_fault_rnr_naks") > naks, end == &rsp);
}

/*
 * Destroying a QP or an MR must not wait for a fault, because the thread that destroys them
 * may be the one that would resolve the fault.
 */
static void nothing_waits_for_a_fault(long unused)
{
	for (enum way way = 0; way < ARRAY_SIZE(ways); way++) {
		struct end *end = ways[way].end;
		/* The buffer stays mapped, or a late fault would fill the next round's page. */
		u8 *buf = map_buffer(LEN, MAP_PRIVATE, -1);
		int outer = defer_mark(), inner, fd;

		step("way %d", way);
		fd = trap_faults(buf + LEN / 2);
		inner = defer_mark();
		use_buffer(end, buf, paged_mr(end, buf, LEN, EXPLICIT));
		pair_connect();
		start_access(way);
		await_fault(fd);
		undo_since(inner);
		undo_since(outer);
	}
}

static void a_short_message_needs_few_pages(long unused)
{
	use_paged_buffer(&rsp, EXPLICIT);
	pair_connect();
	post_recv(&rsp, 1, 0, LEN);
	post_send(&req, IBV_WR_SEND, 1, 0, 100);
	finish_access(RECEIVE, false);
	expect_eq(mr_counter(&rsp, "page_faults"), 1);
}

/* While the responder is stuck, the same QP's requester has its own faults served. */
static void the_other_half_goes_on(long unused)
{
	int fd;

	use_paged_buffer(&rsp, EXPLICIT);
	fd = trap_faults(rsp.buf + LEN / 2);
	pair_connect();
	start_access(WRITE_TARGET);
	await_fault(fd);
	post_send(&rsp, IBV_WR_RDMA_WRITE, 2, 2 * LEN, LEN);
	expect_send(&rsp, 2, IBV_WC_SUCCESS);
}

static void nothing_follows_a_refused_read(long unused)
{
	use_paged_buffer(&rsp, EXPLICIT);
	pair_connect();
	/* The WRITE must not have a fault of its own to wait for. */
	transfer(IBV_WR_RDMA_WRITE, PAGE, 100);
	memset(rsp.buf + PAGE, 0, 100);
	expect_eq(mprotect(rsp.buf, PAGE, PROT_NONE), 0);
	post_send(&req, IBV_WR_RDMA_READ, 1, 0, 100);
	post_send(&req, IBV_WR_RDMA_WRITE, 2, PAGE, 100);
	finish_access(READ_TARGET, true);
	expect_send(&req, 2, IBV_WC_WR_FLUSH_ERR);
	expect_zeros(rsp.buf + PAGE, 100);
}

/*
 * Starts a fault and destroys its QP. If @fd is not negative, it is the page's userfaultfd,
 * and the fault is known to have begun before the QP is destroyed.
 */
static void abandon_a_fault(u8 *buf, struct ibv_mr *mr, u32 offset, int fd)
{
	int mark = defer_mark();

	use_buffer(&req, buf, mr);
	pair_connect();
	post_send(&req, IBV_WR_RDMA_WRITE, 1, offset, 100);
	if (fd >= 0)
		await_fault(fd);
	undo_since(mark);
}

/* One user leaves VERBS_STUCK faults stuck, which is more than its share of workers. */
static void other_users_go_on(long unused)
{
	/* Never unmapped: those faults outlive the case, and would fill the next one's pages. */
	u8 *buf = mmap(NULL, LEN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr;
	int fd;

	expect(buf != MAP_FAILED);
	mr = unprivileged_mr(&req, buf, LEN);
	fd = trap_faults(buf);
	for (long i = env_long("VERBS_STUCK", 40); i; i--)
		abandon_a_fault(buf, mr, 0, -1);
	await_fault(fd);

	use_paged_buffer(&req, EXPLICIT);
	pair_connect();
	transfer(IBV_WR_SEND, 0, LEN);
}

/*
 * A fault that still waits for a worker is cancelled with its QP. Otherwise a user whose
 * workers are all stuck could queue faults without limit.
 */
static void a_waiting_fault_goes_with_its_qp(long unused)
{
	static u8 content[PAGE];
	u8 *buf = map_buffer(LEN, MAP_PRIVATE, -1), resident;
	struct ibv_mr *mr = paged_mr(&req, buf, LEN, EXPLICIT);
	int fd = trap_faults(buf);

	madvise(buf, LEN, MADV_NOHUGEPAGE);
	for (int i = 0; i < WORKERS; i++) {
		struct uffd_msg fault;

		abandon_a_fault(buf, mr, 0, fd);
		expect_eq(read(fd, &fault, sizeof(fault)), sizeof(fault));
	}
	abandon_a_fault(buf, mr, 2 * PAGE, -1);
	resolve_fault(fd, buf, content);

	/* This transfer's fault would be served after the abandoned one, if that were queued. */
	use_buffer(&req, buf, mr);
	pair_connect();
	transfer(IBV_WR_RDMA_WRITE, 4 * PAGE, 100);
	expect_eq(mincore(buf + 2 * PAGE, PAGE, &resident), 0);
	expect_eq(resident & 1, 0);
}

const struct test_case cases[] = {
	{ "munmap", lost_page, UNMAP },
	{ "mremap", lost_page, MOVE },
	{ "prot_none", lost_page, FORBID },
	{ "read_only", lost_page, WRITE_PROTECT },
	{ "truncate", lost_page, TRUNCATE },
	{ "hole_behind_the_message", hole_behind_the_message },
	{ "outside_the_process", outside_the_process },
	{ "uc_loses_one_message", uc_loses_one_message },
	{ "slow_source", slow_fault, SOURCE },
	{ "slow_read_sink", slow_fault, READ_SINK },
	{ "slow_receive", slow_fault, RECEIVE },
	{ "slow_write_target", slow_fault, WRITE_TARGET },
	{ "slow_read_target", slow_fault, READ_TARGET },
	{ "slow_atomic_target", slow_fault, ATOMIC_TARGET },
	{ "nothing_waits_for_a_fault", nothing_waits_for_a_fault },
	{ "a_short_message_needs_few_pages", a_short_message_needs_few_pages },
	{ "the_other_half_goes_on", the_other_half_goes_on },
	{ "nothing_follows_a_refused_read", nothing_follows_a_refused_read },
	{ "other_users_go_on", other_users_go_on },
	{ "a_waiting_fault_goes_with_its_qp", a_waiting_fault_goes_with_its_qp },
	{}
};
