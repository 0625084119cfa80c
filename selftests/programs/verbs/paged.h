/* SPDX-License-Identifier: GPL-2.0 */
/* Buffers that are paged on demand. */
#ifndef VERBS_PAGED_H
#define VERBS_PAGED_H

#include <sys/mman.h>

#include "pair.h"

#define PAGE		(4 * KIB)
#define ON_DEMAND	(ACCESS_ALL | IBV_ACCESS_ON_DEMAND)

enum paging { EXPLICIT, IMPLICIT };

/* All of these last for one case. Without @fd the memory is anonymous. */
u8 *map(size_t len, int flags, int fd);
int keep_fd(int fd);
void use_buffer(struct end *end, u8 *buf, struct ibv_mr *mr);
struct ibv_mr *paged_mr(struct end *end, u8 *buf, size_t len, enum paging paging);
struct ibv_mr *nobodys_mr(struct end *end, u8 *buf, size_t len);

/* Gives @end a buffer of buf_size that nothing has touched. */
void go_paged(struct end *end, enum paging paging);

/* ibv_advise_mr(), which the rxe provider lacks. Returns an errno. */
int advise_list(struct ibv_pd *pd, u64 advice, u64 flags, struct ibv_sge *sge, int count);

/* From `rdma statistic`: the sum over the device's MRs, and the port's */
u64 mr_counter(struct end *end, const char *name);
u64 port_counter(struct end *end, const char *name);

void expect_zeros(const u8 *buf, size_t len);

#endif
