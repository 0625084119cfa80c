// SPDX-License-Identifier: GPL-2.0
/*
 * On-demand paging: pages that change under traffic. VERBS_ROUNDS is the number of
 * messages in a case, and WEIR_SEED seeds their choice.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "paged.h"

#define LONGEST	(96 * KIB)
#define DEPTH	16

size_t buf_size = 256 * KIB;

static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ };

/* A thread that keeps invalidating random ranges of both buffers */
static struct {
	pthread_t thread;
	bool (*disrupt)(int side, size_t offset, size_t len);
	u8 *bufs[2];
	int fds[2];
	atomic_bool stop;
	atomic_long times;
	bool failed;
	pthread_mutex_t lock;	/* held while it changes pages */
} disruptor = { .lock = PTHREAD_MUTEX_INITIALIZER };

static long rounds(void)
{
	srandom(env_long("WEIR_SEED", 1));
	return env_long("VERBS_ROUNDS", 60);
}

static void *disrupt(void *unused)
{
	while (!disruptor.stop && !disruptor.failed) {
		size_t pages = buf_size / PAGE, first = random() % pages;
		size_t count = 1 + random() % (pages - first);

		pthread_mutex_lock(&disruptor.lock);
		disruptor.failed = !disruptor.disrupt(random() % 2, first * PAGE, count * PAGE);
		pthread_mutex_unlock(&disruptor.lock);
		disruptor.times++;
		usleep(random() % 2000);
	}
	return NULL;
}

static int stop_disruptor(void *unused)
{
	disruptor.stop = true;
	return pthread_join(disruptor.thread, NULL) || disruptor.failed;
}

static void start_disruptor(bool (*how)(int side, size_t offset, size_t len))
{
	disruptor.disrupt = how;
	disruptor.bufs[0] = req.buf;
	disruptor.bufs[1] = rsp.buf;
	disruptor.stop = false;
	disruptor.failed = false;
	disruptor.times = 0;
	expect_eq(pthread_create(&disruptor.thread, NULL, disrupt, NULL), 0);
	defer(stop_disruptor, NULL);
}

static bool discard(int side, size_t offset, size_t len)
{
	return !madvise(disruptor.bufs[side] + offset, len, MADV_DONTNEED);
}

static bool map_again(int side, size_t offset, size_t len)
{
	return mmap(disruptor.bufs[side] + offset, len, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_FIXED, disruptor.fds[side], offset) != MAP_FAILED;
}

/* The child's copy must stay as it was at the fork, while the parent's moves to new pages. */
static bool fork_and_watch(int side, size_t offset, size_t len)
{
	static u8 copy[256 * KIB];
	pid_t pid = fork();
	int status;

	if (!pid) {
		memcpy(copy, disruptor.bufs[side], buf_size);
		usleep(5000);
		_exit(!!memcmp(copy, disruptor.bufs[side], buf_size));
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

static bool both_were_invalidated(void)
{
	return mr_counter(&req, "page_invalidations") && mr_counter(&rsp, "page_invalidations");
}

/*
 * Traffic continues beyond @count messages until the disruptor, however slow or unlucky,
 * has run often enough and has hit pages that were in use at both ends.
 */
static bool needs_more_traffic(long done, long count)
{
	if (done < count)
		return true;
	if (disruptor.failed)
		return false;
	return disruptor.times < count / 4 || (done < 20 * count && !both_were_invalidated());
}

static void verified_traffic(bool (*how)(int side, size_t offset, size_t len))
{
	long count = rounds();
	int mark;

	pair_connect();
	mark = defer_mark();
	start_disruptor(how);
	for (long i = 0; needs_more_traffic(i, count); i++) {
		u32 len = 1 + random() % (i % 2 ? LONGEST : 2 * PAGE);

		step("message %ld", i);
		transfer(opcodes[random() % ARRAY_SIZE(opcodes)],
			 random() % (buf_size - len - 2 * GUARD), len);
	}
	undo_since(mark);
	expect(both_were_invalidated());
}

static void use_shared_buffers(enum paging paging)
{
	for (int side = 0; side < 2; side++) {
		struct end *end = side ? &rsp : &req;
		int fd = defer_close(memfd_create("odp", 0));
		u8 *buf;

		expect_eq(ftruncate(fd, buf_size), 0);
		buf = map_buffer(buf_size, MAP_SHARED, fd);
		use_buffer(end, buf, paged_mr(end, buf, buf_size, paging));
		disruptor.fds[side] = fd;
	}
}

static void copy_on_write(long paging)
{
	use_paged_buffer(&req, paging);
	use_paged_buffer(&rsp, paging);
	verified_traffic(fork_and_watch);
}

static void discard_shared(long paging)
{
	use_shared_buffers(paging);
	verified_traffic(discard);
}

static void replace_mapping(long paging)
{
	use_shared_buffers(paging);
	verified_traffic(map_again);
}

/*
 * These pages are freed, so a late read would see poison, and the kernel's poison check
 * would catch a late write. UML flushes its TLB lazily, so this thread keeps its own
 * accesses apart from the discards. Any late access is then the driver's.
 */
static void discard_private(long paging)
{
	long count = rounds();
	int mark;

	use_paged_buffer(&req, paging);
	use_paged_buffer(&rsp, paging);
	pair_connect();
	mark = defer_mark();
	start_disruptor(discard);
	for (long i = 0; needs_more_traffic(i, count); i++) {
		bool read = i % 2;
		u64 bits = 0;

		pthread_mutex_lock(&disruptor.lock);
		memset(read ? rsp.buf : req.buf, 0x11, LONGEST);
		pthread_mutex_unlock(&disruptor.lock);

		post_send(&req, read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, i, 0, LONGEST);
		expect_send(&req, i, IBV_WC_SUCCESS);

		pthread_mutex_lock(&disruptor.lock);
		for (size_t at = 0; at < LONGEST; at += sizeof(u64))
			bits |= *(u64 *)((read ? req.buf : rsp.buf) + at);
		pthread_mutex_unlock(&disruptor.lock);
		expect_eq(bits & ~0x1111111111111111ULL, 0);
	}
	undo_since(mark);
	transfer(IBV_WR_RDMA_WRITE, 0, LONGEST);
	transfer(IBV_WR_RDMA_READ, 0, LONGEST);
	expect(both_were_invalidated());
}

/* Expects any number of successes, then one access error, then only flushes. */
static void stream_until_refused(enum ibv_wr_opcode op, u32 rkey, void (*revoke_fn)(long), long arg)
{
	enum ibv_wc_status status = IBV_WC_SUCCESS;
	struct work work;

	work_init(&work, &req, op, 1, 0, buf_size);
	work.wr.wr.rdma.rkey = rkey;
	post_work(&req, &work);
	expect_send(&req, 1, IBV_WC_SUCCESS);

	for (int i = 0; i < DEPTH; i++) {
		if (i == DEPTH - 1)
			revoke_fn(arg);
		post_work(&req, &work);
	}
	for (int i = 0; i < DEPTH; i++) {
		if (status)
			expect_send(&req, 1, IBV_WC_WR_FLUSH_ERR);
		else
			status = next_completion(req.scq).status;
	}
	expect_eq(status, IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(&rsp, IBV_EVENT_QP_ACCESS_ERR);
}

static void unmap_buffer(long unused)
{
	expect_eq(munmap(rsp.buf, buf_size), 0);
}

static void move_buffer(long to)
{
	expect_eq((long)mremap(rsp.buf, buf_size, buf_size, MREMAP_MAYMOVE | MREMAP_FIXED, to), to);
}

static void mapping_removed(long move)
{
	for (int i = 0; i < 4; i++) {
		int mark = defer_mark();
		u8 *to = map_buffer(buf_size, MAP_PRIVATE, -1);

		use_paged_buffer(&rsp, i / 2);
		pair_connect();
		stream_until_refused(i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, rsp.mr->rkey,
				     move ? move_buffer : unmap_buffer, (long)to);
		undo_since(mark);
	}
}

static void kill_child(long pid)
{
	expect_eq(kill(pid, SIGKILL), 0);
	expect_eq(waitpid(pid, NULL, 0), pid);
}

/* A child registers its memory in our context, so the MR outlives the child and this case. */
static void owner_exits(long op)
{
	int fds[2];
	u32 rkey;
	pid_t pid;

	pair_connect();
	expect_eq(pipe(fds), 0);
	defer_close(fds[0]);
	pid = fork();
	if (!pid) {
		struct ibv_mr *mr = ibv_reg_mr(rsp.pd, NULL, SIZE_MAX, ON_DEMAND);

		alarm(120);
		if (mr && write(fds[1], &mr->rkey, sizeof(rkey)) > 0)
			pause();
		_exit(1);
	}
	close(fds[1]);
	expect_eq(read(fds[0], &rkey, sizeof(rkey)), sizeof(rkey));
	stream_until_refused(op, rkey, kill_child, pid);
}

/* Exits while the driver's workers are still serving the program's faults and prefetches. */
static void exit_in_faults(long unused)
{
	const size_t len = 16 * MIB, gib = 1024 * MIB;
	u8 *huge_range = map_buffer(64 * gib, MAP_PRIVATE | MAP_NORESERVE, -1);
	struct ibv_sge sge[64];

	end_open(&req, getenv("VERBS_DEV_A"), req.gid_index);
	end_open(&rsp, getenv("VERBS_DEV_B"), rsp.gid_index);
	use_buffer(&req, map_buffer(len, MAP_PRIVATE, -1), paged_mr(&req, NULL, 0, IMPLICIT));
	use_buffer(&rsp, map_buffer(len, MAP_PRIVATE, -1), paged_mr(&rsp, NULL, 0, IMPLICIT));
	pair_connect();
	post_send(&req, IBV_WR_RDMA_WRITE, 1, 0, LONGEST);
	post_send(&req, IBV_WR_RDMA_WRITE, 2, 0, len);
	post_send(&rsp, IBV_WR_RDMA_READ, 3, 0, len);
	expect_send(&req, 1, IBV_WC_SUCCESS);

	/* Prefetch more memory than the machine has. */
	for (int i = 0; i < 64; i++)
		sge[i] = (struct ibv_sge){ (uintptr_t)huge_range + i * gib, gib, rsp.mr->lkey };
	madvise(huge_range, 64 * gib, MADV_NOHUGEPAGE);
	expect_eq(advise_list(rsp.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, sge, 64), 0);
	_exit(KSFT_PASS);
}

static void program_exits(long unused)
{
	double deadline = deadline_start();
	int status;

	for (int i = 0; i < 3; i++) {
		expect(waitpid(fork_case(exit_in_faults, 0), &status, 0) > 0);
		expect_eq(status, 0);
	}
	while (shell("rdma statistic show mr | grep -q page_faults"))
		deadline_wait(deadline, "the end of its MRs");
	pair_connect();
	transfer(IBV_WR_SEND, 0, LONGEST);
}

const struct test_case cases[] = {
	{ "copy_on_write", copy_on_write, EXPLICIT },
	{ "copy_on_write_implicit", copy_on_write, IMPLICIT },
	{ "discard_shared", discard_shared, IMPLICIT },
	{ "replace_mapping", replace_mapping, EXPLICIT },
	{ "discard_private", discard_private, EXPLICIT },
	{ "munmap", mapping_removed, false },
	{ "mremap", mapping_removed, true },
	{ "program_exits", program_exits },
	{ "owner_exits_under_writes", owner_exits, IBV_WR_RDMA_WRITE },
	{ "owner_exits_under_reads", owner_exits, IBV_WR_RDMA_READ },
	{}
};
