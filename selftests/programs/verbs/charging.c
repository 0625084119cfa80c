// SPDX-License-Identifier: GPL-2.0
/*
 * A program's kernel memory is charged to its cgroup, and limited by it.
 *
 * VERBS_CGROUP    a directory of cgroup v2 in which to make the test's cgroup
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "bystander.h"
#include "raw.h"

#define LIMIT		(4 * MIB)
#define LEFT_OVER	(16 * KIB)	/* such as table nodes that other programs share */
#define CONNECTIONS	8

static char cgroup[PATH_MAX];
static int procs_fd, current_fd, high_fd, max_fd;
static long baseline;

static void write_text(int fd, const char *text)
{
	expect(pwrite(fd, text, strlen(text), 0) > 0);
}

static int open_control(const char *name)
{
	int dir = open(cgroup, O_PATH), fd = openat(dir, name, O_RDWR);

	close(dir);
	expect(fd >= 0);
	return fd;
}

static int remove_cgroup(void *unused)
{
	close(procs_fd);
	close(current_fd);
	close(high_fd);
	close(max_fd);
	return rmdir(cgroup) ? errno : 0;
}

static void make_cgroup(void)
{
	if (!getenv("VERBS_CGROUP"))
		skip("VERBS_CGROUP names no cgroup");
	snprintf(cgroup, sizeof(cgroup), "%s/weir-%d", getenv("VERBS_CGROUP"), getpid());
	expect_eq(mkdir(cgroup, 0755), 0);
	defer(remove_cgroup, NULL);
	procs_fd = open_control("cgroup.procs");
	current_fd = open_control("memory.current");
	high_fd = open_control("memory.high");
	max_fd = open_control("memory.max");
}

/* Exceeding memory.high drops the cgroup's caches, and the charges that CPUs took in advance. */
static long read_charge(void)
{
	char text[32] = {};

	write_text(high_fd, "0");
	write_text(high_fd, "max");
	expect(pread(current_fd, text, sizeof(text) - 1, 0) > 0);
	return atol(text);
}

/* Other CPUs return their advance charges a moment later, so wait for a steady baseline. */
static void begin_measuring(const char *what)
{
	long before;

	step("%s", what);
	do {
		before = read_charge();
		usleep(20 * 1000);
		baseline = read_charge();
	} while (baseline != before);
}

static void expect_charged(long least)
{
	double deadline = deadline_start();
	char text[64];
	long bytes;

	while ((bytes = read_charge() - baseline) < least) {
		snprintf(text, sizeof(text), "a charge of %ld bytes, which is %ld", least, bytes);
		deadline_wait(deadline, text);
		usleep(20 * 1000);
	}
}

/* Since Linux 6.18, kfree_rcu() keeps objects on a CPU until it has a batch of them. */
static void flush_slabs(void)
{
	glob_t files;

	if (glob("/sys/kernel/slab/*/shrink", 0, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		int fd = open(files.gl_pathv[i], O_WRONLY);

		write_text(fd, "1");
		close(fd);
	}
	globfree(&files);
}

static void expect_uncharged(void)
{
	double deadline = deadline_start();
	char text[64];
	long bytes;

	while ((bytes = read_charge()) > LEFT_OVER) {
		snprintf(text, sizeof(text), "%ld bytes to be uncharged", bytes);
		deadline_wait(deadline, text);
		flush_slabs();
		usleep(500 * 1000);
	}
}

/*
 * Touches the heap and stays on one CPU, so that all later charges are for kernel memory
 * and are counted on that CPU.
 */
static void join_cgroup(void)
{
	cpu_set_t cpus;
	void *heap;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	expect_eq(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
	write_text(procs_fd, "0");
	become_nobody();

	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	heap = malloc(100 * KIB);
	explicit_bzero(heap, 100 * KIB);
	free(heap);
}

/* Creates an object without mapping its rings, whose page tables would be charged too. */
static int create_unmapped(struct command command)
{
	u64 response[16];

	return command_issue(&command, response, command.core_len + command.driver_len);
}

static void charge_rings(const struct raw_queue *cq, const struct raw_queue *srq)
{
	begin_measuring("a CQ");
	expect_eq(create_unmapped(create_cq_command(&req, 2047)), 0);
	expect_charged(2048 * 64);

	begin_measuring("an SRQ");
	expect_eq(create_unmapped(create_srq_command(&req, 2047)), 0);
	expect_charged(2048 * 64);

	begin_measuring("resizing");
	expect_eq(create_unmapped(resize_cq_command(cq, 2047)), 0);
	expect_eq(create_unmapped(resize_srq_command(srq, 2047)), 0);
	expect_charged(2 * 2000 * 60);
}

static void charge_qps(const struct raw_queue *cq, const struct raw_queue *srq)
{
	struct raw_qp qp;

	params.cap = (struct ibv_qp_cap){ 511, 2047, 1, 1 };
	begin_measuring("a QP's rings");
	raw_qp_create(&qp, cq, NULL);
	expect_charged(512 * 256 + 2048 * 64);

	begin_measuring("copies of requests");
	qp.sq.buf->producer_index = 511;
	raw_doorbell(&qp);
	expect_charged(512 * 64);

	params.cap.max_send_wr = 1;
	begin_measuring("QPs");
	for (int i = 0; i < 48; i++)
		expect_eq(create_unmapped(create_qp_command(cq, srq)), 0);
	expect_charged(48 * (getpagesize() + KIB));
}

static void charge_keys(void)
{
	void *zeros = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* The first registration faults the pages in, before the measurement. */
	expect(ibv_reg_mr(req.pd, zeros, MIB, 0));
	begin_measuring("MRs' page tables");
	for (int i = 0; i < 32; i++)
		expect(ibv_reg_mr(req.pd, zeros, MIB, 0));
	expect_charged(32 * MIB / getpagesize() * sizeof(void *));

	begin_measuring("windows");
	for (int i = 0; i < 128; i++)
		expect(ibv_alloc_mw(req.pd, IBV_MW_TYPE_1));
	expect_charged(128 * 192);
}

static void charge_datagrams(void)
{
	union ibv_gid group;

	begin_measuring("AHs");
	for (int i = 0; i < 384; i++)
		raw_ah_create(&req, NULL);
	expect_charged(384 * 64);

	params.type = IBV_QPT_UD;
	end_create(&req);
	expect_eq(inet_pton(AF_INET6, "::ffff:233.252.0.0", &group), 1);
	begin_measuring("multicast groups");
	for (int i = 0; i < 256; i++) {
		group.raw[15] = i;
		expect_eq(ibv_attach_mcast(req.qp, &group, 0), 0);
	}
	expect_charged(256 * 192);
}

/* The requester starts @gap PSNs ahead of the responder. */
static void connect_many(struct end *requesters, u32 gap)
{
	for (int i = 0; i < CONNECTIONS; i++) {
		end_create(&req);
		end_create(&rsp);
		bring_up(&rsp, IBV_QPS_RTS);
		params.psn += gap;
		bring_up(&req, IBV_QPS_RTS);
		requesters[i] = req;
	}
}

/* A responder allocates this memory as packets arrive, in the context of any process. */
static void charge_responders(void)
{
	struct end requesters[CONNECTIONS];

	params.type = IBV_QPT_RC;
	params.rd_atomic = 128;
	connect_many(requesters, 0);
	begin_measuring("replies");
	for (int i = 0; i < CONNECTIONS; i++) {
		post_send(&requesters[i], IBV_WR_RDMA_READ, 0, 0, 1);
		expect_send(&requesters[i], 0, IBV_WC_SUCCESS);
	}
	expect_charged(CONNECTIONS * 128 * 32);

	connect_many(requesters, 1);
	begin_measuring("the out-of-order queue");
	for (int i = 0; i < CONNECTIONS; i++)
		post_send(&requesters[i], IBV_WR_RDMA_WRITE, 0, 0, 16 * KIB);
	expect_charged(CONNECTIONS * 8 * KIB);
}

static void make_everything(long unused)
{
	struct raw_queue cq, srq;

	join_cgroup();
	params.cqe = 1;
	raw_cq_create(&cq, &req, 1);
	raw_srq_create(&srq, &req, 1);
	charge_rings(&cq, &srq);
	charge_qps(&cq, &srq);
	params.cap.max_recv_wr = 1;
	charge_keys();
	charge_datagrams();
	charge_responders();
	/* Die without freeing anything. */
	raise(SIGKILL);
}

static void charges(long unused)
{
	make_cgroup();
	bystander_start();
	expect_eq(bystander_run_until_exit(fork_case(make_everything, 0)), SIGKILL);
	expect_uncharged();
}

static void exceed_limit(long unused)
{
	int err = 0;

	join_cgroup();
	for (long bytes = 0; !err; bytes += MIB) {
		expect(bytes <= LIMIT);
		err = create_unmapped(create_cq_command(&req, MIB / 64 - 1));
	}
	expect_eq(err, ENOMEM);
}

static void hits_limit(long unused)
{
	char text[16];
	int status;

	make_cgroup();
	sprintf(text, "%d", LIMIT);
	write_text(max_fd, text);
	bystander_start();
	status = bystander_run_until_exit(fork_case(exceed_limit, 0));
	expect(!status || status == SIGKILL);
	expect_uncharged();
}

const struct test_case cases[] = {
	{ "charges", charges },
	{ "limit", hits_limit },
	{}
};
