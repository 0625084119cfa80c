/* SPDX-License-Identifier: GPL-2.0 */
/* Two connected kernel QPs, made afresh for each case. */
#ifndef CONSUMER_PAIR_H
#define CONSUMER_PAIR_H

#include <linux/completion.h>
#include <rdma/ib_verbs.h>

#define BUF_ORDER	3
#define BUF_SIZE	(PAGE_SIZE << BUF_ORDER)
#define GUARD_BYTE	0xa5
#define MAX_OPS		32
#define MAX_INLINE	40
#define MR_PAGES	3

/* One work request's completion. */
struct op {
	struct ib_cqe cqe;
	struct completion done;
	struct ib_wc wc;
};

struct end {
	struct ib_device *dev;
	int gid_index;
	union ib_gid gid;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	u8 *buf;
	u64 dma;
	struct ib_mr *mr;
	struct scatterlist sg[MR_PAGES];
	bool sg_mapped;
};

/* A's buffer starts with random bytes, and B's with guard bytes. */
struct pair {
	struct end a, b;
	struct op ops[MAX_OPS];
	int nr_ops;
	bool failed;
	int err;	/* from a verb that found no memory, or -EOPNOTSUPP to skip */
};

struct test_case {
	const char *name;
	void (*run)(struct pair *p, long arg);
	long arg;
	/* These apply to end B. */
	unsigned int pd_flags;
	bool has_srq;
};

/* Each table ends with an empty entry. */
extern const struct test_case request_cases[], region_cases[], watch_cases[];

/* A case carries on after a failure, but waits for nothing more. */
#define expect(p, cond) expect_at(p, cond, #cond, __func__, __LINE__)

bool expect_at(struct pair *p, bool ok, const char *text, const char *func,
	       int line);
struct op *op_new(struct pair *p);
void expect_status(struct pair *p, struct op *op, enum ib_wc_status status);

struct op *post_wr(struct pair *p, struct end *end, struct ib_send_wr *wr);
struct ib_sge dma_sge(struct end *end, size_t offset, u32 len);
struct op *post_recv(struct pair *p, struct end *end, struct ib_sge sge);
struct op *post_send(struct pair *p, struct end *end, struct ib_sge sge, u32 key);
void expect_rdma(struct pair *p, enum ib_wr_opcode opcode, u64 addr, u32 rkey,
		 u32 len, enum ib_wc_status status);
bool is_guard(const u8 *buf, size_t len);
void expect_landed(struct pair *p, size_t offset, size_t len);

#endif
