// SPDX-License-Identifier: GPL-2.0
/* Random requests, and a model that applies each in order to the peer's region. */

#include "rc/rc.h"

#define HOT_WORDS	4	/* so that atomics meet */

static const u8 *random_bytes(u32 len)
{
	static u8 pool[2 * MAX_LENGTH];
	static bool filled;

	/* Do not draw on a case's random numbers, or the first case would not replay. */
	for (size_t i = 0; !filled && i < sizeof(pool); i++)
		pool[i] = lrand48();
	filled = true;
	return pool + random_below(sizeof(pool) - len);
}

void make_region(struct end *end, u32 len)
{
	end->region_len = len;
	end->region_at_first = random_bytes(len);
	end->region = memcpy(malloc(len), end->region_at_first, len);
}

bool is_local(const struct request *request)
{
	return weir_opcode_is_local(request->opcode);
}

static bool is_send(const struct request *request)
{
	return request->opcode >= IB_WR_SEND && request->opcode <= IB_WR_SEND_WITH_INV;
}

bool takes_receive(const struct request *request)
{
	return is_send(request) || request->opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

static bool is_atomic(const struct request *request)
{
	return request->opcode >= IB_WR_ATOMIC_CMP_AND_SWP && request->opcode <= IB_WR_ATOMIC_WRITE;
}

static bool is_write(const struct request *request)
{
	return request->opcode <= IB_WR_RDMA_WRITE_WITH_IMM;
}

/* Do what the first @len bytes of @request do. */
void model(u8 *region, const struct request *request, u32 len)
{
	u8 *target = region + request->offset;
	u64 word;

	if (is_write(request) || request->opcode == IB_WR_ATOMIC_WRITE) {
		memcpy(target, request->data, len);
	} else if (is_atomic(request) && len) {
		word = load_u64(target);
		if (request->opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
			word += request->operand;
		else if (word == request->compare)
			word = request->operand;
		memcpy(target, &word, sizeof(word));
	}
}

/* Often at the edge of a packet */
static u32 random_length(u32 most, u32 mtu)
{
	u32 len = random_between(0, most);

	if (one_in(8))
		return random_magnitude(0, len);
	if (len > mtu && one_in(2))
		len = len / mtu * mtu + random_below(3) - 1;
	return min(len, most);
}

static void choose_target(struct request *request, const struct end *peer, const u8 *region,
			  u32 longest)
{
	if (is_atomic(request)) {
		request->length = sizeof(u64);
		request->offset = sizeof(u64) * random_below(HOT_WORDS);
		request->operand = random_u64();
		request->compare = load_u64(region + request->offset) + one_in(3);
	} else if (!is_local(request)) {
		request->length = random_length(longest, BIT(peer->mock.qp.mtu_shift));
		request->offset = random_extreme(0, peer->region_len - request->length);
	}
	request->data = random_bytes(request->length);
	request->imm = random_u64();
}

/* A READ may see what a later request stores, unless there is a fence between them. */
static bool needs_fence(const struct end *end, const struct request *request)
{
	const struct request *earlier = request;

	if (!is_write(request) && !is_atomic(request))
		return false;

	while (earlier-- != end->requests) {
		if (earlier->opcode == IB_WR_RDMA_READ &&
		    earlier->offset < request->offset + request->length &&
		    request->offset < earlier->offset + earlier->length)
			return true;
		if (earlier->flags & IB_SEND_FENCE)
			break;
	}
	return false;
}

static void predict(struct request *request, u8 *region)
{
	if (request->opcode >= IB_WR_RDMA_READ && request->opcode <= IB_WR_ATOMIC_FETCH_AND_ADD)
		request->answer = memcpy(malloc(request->length), region + request->offset,
					 request->length);
	model(region, request, request->length);
}

static enum ib_wr_opcode random_opcode(u32 set)
{
	for (;;) {
		enum ib_wr_opcode opcode = one_in(5) ? IB_WR_RDMA_READ :
						       random_between(0, IB_WR_REG_MR);

		if (set & BIT(opcode))
			return opcode;
	}
}

/*
 * Make requests of about @packets packets in all. Using only a few opcodes finds deeper
 * bugs than an even mix.
 */
void make_work(struct end *end, u32 packets, u32 longest)
{
	u32 set = random_u64() & random_u64();
	u32 fences = one_in(3) ? 4 : 0, forbidden = one_in(32) ? 8 : 0;
	struct end *peer = end->peer;
	u8 *region = memcpy(malloc(peer->region_len), peer->region, peer->region_len);

	set |= BIT(random_between(0, IB_WR_ATOMIC_WRITE));
	for (u32 sum = 0; sum < packets && end->count < MAX_REQUESTS; end->count++) {
		struct request *request = &end->requests[end->count];

		*request = (struct request){ .opcode = random_opcode(set) };
		choose_target(request, peer, region, longest);
		request->forbidden = request->length && !is_send(request) && one_in(forbidden);
		if (one_in(fences) || needs_fence(end, request))
			request->flags |= IB_SEND_FENCE;
		if (one_in(4))
			request->flags |= IB_SEND_SOLICITED;

		predict(request, region);
		peer->receives_to_post += takes_receive(request);
		sum += weir_psn_count(request->length, end->mock.qp.mtu_shift);
	}
	free(region);
}

void post(struct end *end)
{
	const struct request *request = &end->requests[end->posted];
	bool add = request->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	bool flush = request->opcode == IB_WR_FLUSH;
	u32 own_key = request->imm % (end->posted + 1);
	struct weir_send_wqe wqe = {
		.wr_id		= end->posted,
		.opcode		= request->opcode,
		.flags		= request->flags,
		.imm		= is_local(request) ? own_key : request->imm,
		.remote = {
			.addr		= REGION_ADDR + request->offset,
			.rkey		= request->forbidden ? WRONG_KEY : REGION_KEY + end->posted,
			.compare_add	= add ? request->operand : request->compare,
			.swap		= request->operand,
			.flush_len	= request->length,
			.flush_type	= IB_FLUSH_GLOBAL,
		},
	};

	trace(end, "posts %u: opcode %u, flags %u, %u bytes", end->posted, request->opcode,
	      request->flags, request->length);
	mock_post(&end->mock, &wqe, (struct ib_sge){ 0, flush ? 0 : request->length, end->posted });
	end->posted++;
}

void free_work(struct end *end)
{
	for (u32 i = 0; i < end->count; i++)
		free(end->requests[i].answer);
	free(end->region);
}
