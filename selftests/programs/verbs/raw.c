// SPDX-License-Identifier: GPL-2.0
/* Issuing uverbs commands with write(), and mapping the rings that they create. See raw.h. */

#include <sys/mman.h>

#include "raw.h"

#define COMMAND(ctx, name, body, core_len, driver_len) ({				\
	__auto_type from = (body);							\
	command_init(ctx, IB_USER_VERBS_CMD_##name, from, sizeof(*from), core_len, driver_len); \
})

/* Room for any response */
struct response {
	u64 words[16];
};

static struct command command_init(struct ibv_context *ctx, u32 code, const void *body,
				   size_t len, size_t core_len, size_t driver_len)
{
	struct command command = {
		.fd = ctx->cmd_fd,
		.core_len = core_len,
		.driver_len = driver_len,
		.header = { code, (sizeof(command.header) + len) / 4 },
	};

	memcpy(command.body, body, len);
	return command;
}

struct command create_ah_command(struct end *end)
{
	struct ib_uverbs_create_ah body = {
		.pd_handle = end->pd->handle,
		.attr.grh = { .sgid_index = end->gid_index, .hop_limit = 64 },
		.attr.is_global = 1,
		.attr.port_num = PORT,
	};

	memcpy(body.attr.grh.dgid, &end->peer->gid, sizeof(body.attr.grh.dgid));
	return COMMAND(end->ctx, CREATE_AH, &body, sizeof(struct ib_uverbs_create_ah_resp),
		       sizeof(struct rxe_create_ah_resp));
}

struct command create_cq_command(struct end *end, u32 entries)
{
	struct ib_uverbs_create_cq body = { .cqe = entries, .comp_channel = -1 };

	return COMMAND(end->ctx, CREATE_CQ, &body, sizeof(struct ib_uverbs_create_cq_resp),
		       sizeof(struct rxe_create_cq_resp));
}

struct command create_srq_command(struct end *end, u32 entries)
{
	struct ib_uverbs_create_srq body = {
		.pd_handle = end->pd->handle,
		.max_wr = entries,
		.max_sge = params.cap.max_recv_sge,
	};

	return COMMAND(end->ctx, CREATE_SRQ, &body, sizeof(struct ib_uverbs_create_srq_resp),
		       sizeof(struct rxe_create_srq_resp));
}

struct command create_qp_command(const struct raw_queue *cq, const struct raw_queue *srq)
{
	struct ib_uverbs_create_qp body = {
		.pd_handle = cq->end->pd->handle,
		.send_cq_handle = cq->handle,
		.recv_cq_handle = cq->handle,
		.srq_handle = srq ? srq->handle : 0,
		.is_srq = !!srq,
		.max_send_wr = params.cap.max_send_wr,
		.max_recv_wr = params.cap.max_recv_wr,
		.max_send_sge = params.cap.max_send_sge,
		.max_recv_sge = params.cap.max_recv_sge,
		.qp_type = params.type,
	};

	return COMMAND(cq->end->ctx, CREATE_QP, &body, sizeof(struct ib_uverbs_create_qp_resp),
		       sizeof(struct rxe_create_qp_resp));
}

struct command resize_cq_command(const struct raw_queue *cq, u32 entries)
{
	struct ib_uverbs_resize_cq body = { .cq_handle = cq->handle, .cqe = entries };

	return COMMAND(cq->end->ctx, RESIZE_CQ, &body, sizeof(struct ib_uverbs_resize_cq_resp),
		       sizeof(struct rxe_resize_cq_resp));
}

struct command resize_srq_command(const struct raw_queue *srq, u32 entries)
{
	struct ib_uverbs_modify_srq body = { srq->handle, IBV_SRQ_MAX_WR, entries };

	return COMMAND(srq->end->ctx, MODIFY_SRQ, &body, 0, sizeof(struct mminfo));
}

int command_issue(struct command *command, void *response, size_t len)
{
	struct ib_uverbs_cmd_hdr *header = &command->header;
	size_t size = header->in_words * 4;
	u8 message[sizeof(*command)];
	u64 address = (uintptr_t)response;

	if (command->core_len) {
		command->body[0] = address;
		header->out_words = len / 4;
	}
	memcpy(message, header, size);

	/*
	 * MODIFY_SRQ has no response in the core, so the command tells the driver where to
	 * write its own.
	 */
	if (header->command == IB_USER_VERBS_CMD_MODIFY_SRQ && len == command->driver_len) {
		memcpy(message + size, &address, sizeof(address));
		size += sizeof(address);
		((struct ib_uverbs_cmd_hdr *)message)->in_words = size / 4;
	}
	return write(command->fd, message, size) < 0 ? errno : 0;
}

static int command_try(struct command command, struct response *response)
{
	return command_issue(&command, response, command.core_len + command.driver_len);
}

static void command_run(struct command command, void *core, void *driver)
{
	struct response response;
	int err = command_try(command, &response);

	if (err)
		fail("command %u: %s", command.header.command, strerror(err));
	if (core)
		memcpy(core, &response, command.core_len);
	if (driver)
		memcpy(driver, (u8 *)&response + command.core_len, command.driver_len);
}

static void ring_map(struct ring *ring, struct end *end, struct mminfo place)
{
	ring->place = place;
	ring->buf = mmap(NULL, place.size, PROT_READ | PROT_WRITE, MAP_SHARED,
			 end->ctx->cmd_fd, place.offset);
	expect(ring->buf != MAP_FAILED);
	ring->mask = ring->buf->index_mask;
	ring->shift = ring->buf->log2_elem_size;
}

static void ring_unmap(struct ring *ring)
{
	if (ring->buf)
		expect_eq(munmap(ring->buf, ring->place.size), 0);
	ring->buf = NULL;
}

/* Returns the number by which a WQE refers to the AH. */
u32 raw_ah_create(struct end *end, u32 *handle)
{
	struct ib_uverbs_create_ah_resp core;
	struct rxe_create_ah_resp driver;

	command_run(create_ah_command(end), &core, &driver);
	if (handle)
		*handle = core.ah_handle;
	return driver.ah_num;
}

void raw_cq_create(struct raw_queue *cq, struct end *end, u32 entries)
{
	struct ib_uverbs_create_cq_resp core;
	struct rxe_create_cq_resp driver;

	command_run(create_cq_command(end, entries), &core, &driver);
	*cq = (struct raw_queue){ end, core.cq_handle };
	ring_map(&cq->ring, end, driver.mi);
}

void raw_srq_create(struct raw_queue *srq, struct end *end, u32 entries)
{
	struct ib_uverbs_create_srq_resp core;
	struct rxe_create_srq_resp driver;

	command_run(create_srq_command(end, entries), &core, &driver);
	*srq = (struct raw_queue){ end, core.srq_handle };
	ring_map(&srq->ring, end, driver.mi);
}

void raw_qp_create(struct raw_qp *qp, const struct raw_queue *cq, const struct raw_queue *srq)
{
	struct ib_uverbs_create_qp_resp core;
	struct rxe_create_qp_resp driver;

	command_run(create_qp_command(cq, srq), &core, &driver);
	*qp = (struct raw_qp) {
		.qp.context = cq->end->ctx,
		.qp.handle = core.qp_handle,
		.qp.qp_num = core.qpn,
		.qp.qp_type = params.type,
	};
	ring_map(&qp->sq, cq->end, driver.sq_mi);
	if (!srq)
		ring_map(&qp->rq, cq->end, driver.rq_mi);
}

static int resize_queue(struct raw_queue *queue, struct command command)
{
	struct response response;
	struct mminfo place;
	int err = command_try(command, &response);

	if (err)
		return err;
	memcpy(&place, (u8 *)&response + command.core_len, sizeof(place));
	ring_unmap(&queue->ring);
	ring_map(&queue->ring, queue->end, place);
	return 0;
}

int raw_cq_resize(struct raw_queue *cq, u32 entries)
{
	return resize_queue(cq, resize_cq_command(cq, entries));
}

int raw_srq_resize(struct raw_queue *srq, u32 entries)
{
	return resize_queue(srq, resize_srq_command(srq, entries));
}

int raw_doorbell(struct raw_qp *qp)
{
	struct ib_uverbs_post_send body = {
		.qp_handle = qp->qp.handle,
		.wqe_size = sizeof(struct ib_uverbs_send_wr),
	};
	struct response response;

	return command_try(COMMAND(qp->qp.context, POST_SEND, &body,
				   sizeof(struct ib_uverbs_post_send_resp), 0), &response);
}

void raw_ah_destroy(struct end *end, u32 handle)
{
	struct ib_uverbs_destroy_ah body = { handle };

	command_run(COMMAND(end->ctx, DESTROY_AH, &body, 0, 0), NULL, NULL);
}

void raw_cq_destroy(struct raw_queue *cq)
{
	struct ib_uverbs_destroy_cq body = { .cq_handle = cq->handle };

	command_run(COMMAND(cq->end->ctx, DESTROY_CQ, &body,
			    sizeof(struct ib_uverbs_destroy_cq_resp), 0), NULL, NULL);
	ring_unmap(&cq->ring);
}

void raw_srq_destroy(struct raw_queue *srq)
{
	struct ib_uverbs_destroy_srq body = { .srq_handle = srq->handle };

	command_run(COMMAND(srq->end->ctx, DESTROY_SRQ, &body,
			    sizeof(struct ib_uverbs_destroy_srq_resp), 0), NULL, NULL);
	ring_unmap(&srq->ring);
}

void raw_qp_destroy(struct raw_qp *qp)
{
	struct ib_uverbs_destroy_qp body = { .qp_handle = qp->qp.handle };

	command_run(COMMAND(qp->qp.context, DESTROY_QP, &body,
			    sizeof(struct ib_uverbs_destroy_qp_resp), 0), NULL, NULL);
	ring_unmap(&qp->sq);
	ring_unmap(&qp->rq);
}

void *ring_slot(const struct ring *ring, u32 index)
{
	return ring->buf->data + ((size_t)(index & ring->mask) << ring->shift);
}

void *ring_reserve(const struct ring *ring)
{
	u32 consumer = __atomic_load_n(&ring->buf->consumer_index, __ATOMIC_ACQUIRE);
	u32 producer = ring->buf->producer_index;

	if (!((producer + 1 - consumer) & ring->mask))
		return NULL;
	return memset(ring_slot(ring, producer), 0, 1U << ring->shift);
}

void ring_produce(const struct ring *ring)
{
	u32 *producer = &ring->buf->producer_index;

	__atomic_store_n(producer, (*producer + 1) & ring->mask, __ATOMIC_RELEASE);
}

bool raw_poll(const struct raw_queue *cq, struct ib_uverbs_wc *wc)
{
	const struct ring *ring = &cq->ring;
	u32 producer = __atomic_load_n(&ring->buf->producer_index, __ATOMIC_ACQUIRE);
	u32 *consumer = &ring->buf->consumer_index;

	if (!((producer - *consumer) & ring->mask))
		return false;
	memcpy(wc, ring_slot(ring, *consumer), sizeof(*wc));
	__atomic_store_n(consumer, (*consumer + 1) & ring->mask, __ATOMIC_RELEASE);
	return true;
}
