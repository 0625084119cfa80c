// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: what a program must not do to its host. Each case is run alone. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/userfaultfd.h>

#include "paged.h"

#define RANGE		(64 * MIB)
#define RANGES		4000
#define HUGE_PAGE	(2 * MIB)

size_t buf_size = 768 * KIB;

static void read_into_file(u32 len, enum ibv_wc_status status)
{
	post_send(&req, IBV_WR_RDMA_READ, 1, 0, len);
	expect_send(&req, 1, status);
}

/* VERBS_DISK has room for buf_size only with the half that is reserved for root. */
static void disk_reserve(long unused)
{
	int fd = defer_close(open(getenv("VERBS_DISK"), O_TMPFILE | O_RDWR, 0600));
	u8 *buf;

	expect_eq(ftruncate(fd, buf_size), 0);
	buf = map_buffer(buf_size, MAP_SHARED, fd);
	use_buffer(&req, buf, unprivileged_mr(&req, buf, buf_size));
	pair_connect();
	read_into_file(buf_size / 4, IBV_WC_SUCCESS);
	read_into_file(buf_size, IBV_WC_LOC_PROT_ERR);

	use_buffer(&req, buf, paged_mr(&req, buf, buf_size, EXPLICIT));
	pair_connect();
	read_into_file(buf_size, IBV_WC_SUCCESS);
}

static void *advise(void *sge)
{
	return (void *)(intptr_t)advise_list(req.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT,
					     IBV_ADVISE_MR_FLAG_FLUSH, sge, RANGES);
}

/* Deleting the link interrupts advice that would take minutes. req's device is then gone. */
static void endless_advice(long unused)
{
	static struct ibv_sge sge[RANGES];
	u8 *buf = map_buffer(RANGE, MAP_PRIVATE | MAP_NORESERVE, -1);
	struct ibv_mr *mr = paged_mr(&req, NULL, 0, IMPLICIT);
	double deadline = deadline_start();
	pthread_t thread;
	void *err;

	buf[0] = 1;
	for (int i = 0; i < RANGES; i++)
		sge[i] = (struct ibv_sge){ (uintptr_t)buf, RANGE, mr->lkey };
	expect_eq(pthread_create(&thread, NULL, advise, sge), 0);
	while (!mr_counter(&req, "page_prefetch"))
		deadline_wait(deadline, "the advice");

	expect(shell("ip netns exec $VERBS_NS_A rdma link del $VERBS_DEV_A"));
	expect_eq(pthread_join(thread, &err), 0);
	expect_eq((intptr_t)err, EIO);
}

static u64 huge_pages_charged(void)
{
	char path[PATH_MAX];
	FILE *file;
	u64 bytes;

	snprintf(path, sizeof(path), "%s/hugetlb.2MB.current", getenv("VERBS_CGROUP"));
	file = fopen(path, "r");
	expect(file);
	expect_eq(fscanf(file, "%llu", &bytes), 1);
	fclose(file);
	return bytes / HUGE_PAGE;
}

static u8 *use_huge_pages(int flags)
{
	u8 *buf = map_buffer(3 * HUGE_PAGE, flags | MAP_HUGETLB, -1);

	use_buffer(&rsp, buf, paged_mr(&rsp, buf, 3 * HUGE_PAGE, EXPLICIT));
	pair_connect();
	fill(req.buf, PAGE, 1);
	return buf;
}

static void start_write(u8 *to)
{
	struct work work;

	work_init(&work, &req, IBV_WR_RDMA_WRITE, 1, 0, PAGE);
	work_target(&work, to, rsp.mr->rkey);
	post_work(&req, &work);
}

/* We are in VERBS_CGROUP, which may have two huge pages. The pool has three. */
static void hugetlb_limit(long flags)
{
	u8 *buf = use_huge_pages(flags);

	for (int i = 0; i < 2; i++) {
		start_write(buf + i * HUGE_PAGE);
		expect_send(&req, 1, IBV_WC_SUCCESS);
		expect_eq(huge_pages_charged(), i + 1);
		expect_same(buf + i * HUGE_PAGE, req.buf, PAGE);
	}
	start_write(buf + 2 * HUGE_PAGE);
	expect_send(&req, 1, IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(&rsp, IBV_EVENT_QP_ACCESS_ERR);
}

/* The fault interrupts the process's only thread, which must stay free to serve the fault. */
static void hugetlb_userfault(long unused)
{
	int fd = defer_close(syscall(SYS_userfaultfd, O_NONBLOCK));
	u8 *buf = use_huge_pages(MAP_PRIVATE | MAP_NORESERVE);
	struct uffdio_register range = {
		{ (uintptr_t)buf, HUGE_PAGE }, UFFDIO_REGISTER_MODE_MISSING
	};
	struct uffdio_copy copy = {
		(uintptr_t)buf, (uintptr_t)map_buffer(HUGE_PAGE, MAP_PRIVATE, -1), HUGE_PAGE
	};
	double deadline = deadline_start();
	struct uffd_msg message;

	expect_eq(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }), 0);
	expect_eq(ioctl(fd, UFFDIO_REGISTER, &range), 0);
	start_write(buf);
	while (read(fd, &message, sizeof(message)) < 0)
		deadline_wait(deadline, "the fault");

	expect_eq(ioctl(fd, UFFDIO_COPY, &copy), 0);
	expect_send(&req, 1, IBV_WC_SUCCESS);
	expect_same(buf, req.buf, PAGE);
	expect_eq(huge_pages_charged(), 1);
}

const struct test_case cases[] = {
	{ "hugetlb_reserved", hugetlb_limit, MAP_PRIVATE },
	{ "hugetlb_unreserved", hugetlb_limit, MAP_PRIVATE | MAP_NORESERVE },
	{ "hugetlb_shared", hugetlb_limit, MAP_SHARED | MAP_NORESERVE },
	{ "hugetlb_userfault", hugetlb_userfault },
	{ "disk_reserve", disk_reserve },
	{ "endless_advice", endless_advice },
	{}
};
