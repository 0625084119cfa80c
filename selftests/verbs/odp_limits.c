// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: what a program must not do to its host. Each case is run alone. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include "paged.h"

#define RANGE	(64 * MIB)
#define RANGES	4000

size_t buf_size = 768 * KIB;

static void read_into_file(u32 len, enum ibv_wc_status status)
{
	post_send(&req, IBV_WR_RDMA_READ, 1, 0, len);
	expect_send(&req, 1, status);
}

/* VERBS_DISK has room for buf_size only with the half that is reserved for root. */
static void disk_reserve(long unused)
{
	int fd = keep_fd(open(getenv("VERBS_DISK"), O_TMPFILE | O_RDWR, 0600));
	u8 *buf;

	expect_eq(ftruncate(fd, buf_size), 0);
	buf = map(buf_size, MAP_SHARED, fd);
	use_buffer(&req, buf, nobodys_mr(&req, buf, buf_size));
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

/* It would take minutes. This leaves the requester without a device. */
static void endless_advice(long unused)
{
	static struct ibv_sge sge[RANGES];
	u8 *buf = map(RANGE, MAP_PRIVATE | MAP_NORESERVE, -1);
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

const struct test_case cases[] = {
	{ "disk_reserve", disk_reserve },
	{ "endless_advice", endless_advice },
	{}
};
