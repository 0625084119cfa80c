/* SPDX-License-Identifier: GPL-2.0 */
/* Buffers that are paged on demand. */
#ifndef VERBS_PAGED_H
#define VERBS_PAGED_H

#include <sys/mman.h>

#include "pair.h"

#define PAGE		(4 * KIB)
#define ON_DEMAND	(ACCESS_ALL | IBV_ACCESS_ON_DEMAND)

enum paging { EXPLICIT, IMPLICIT };

/*
 * What these five functions set up is undone when the case ends. map_buffer() maps
 * anonymous memory if @fd is negative.
 */
u8 *map_buffer(size_t len, int flags, int fd);
int defer_close(int fd);
void use_buffer(struct end *end, u8 *buf, struct ibv_mr *mr);
struct ibv_mr *paged_mr(struct end *end, u8 *buf, size_t len, enum paging paging);
struct ibv_mr *unprivileged_mr(struct end *end, u8 *buf, size_t len);

/* Gives @end an ODP buffer of buf_size bytes, with no page touched yet. */
void use_paged_buffer(struct end *end, enum paging paging);

/* ibv_advise_mr(), which the rxe provider lacks. Returns an errno. */
int advise_list(struct ibv_pd *pd, u64 advice, u64 flags, struct ibv_sge *sge, int count);

/* These read `rdma statistic`. mr_counter() sums a counter over all of the device's MRs. */
u64 mr_counter(struct end *end, const char *name);
u64 port_counter(struct end *end, const char *name);

void expect_zeros(const u8 *buf, size_t len);

#endif
