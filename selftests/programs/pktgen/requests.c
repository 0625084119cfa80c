// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that come in sequence and cannot be executed. An RC QP answers with a NAK,
 * enters ERR and tells its owner. A UC QP drops the message, counts it and carries on.
 */
#include "cases.h"

#define TOO_LONG		0x80000001

/* The bytes that remain of a WRITE when a flawed packet interrupts it */
#define REST			512

enum begun { NOTHING, A_SEND, A_WRITE };

struct flaw {
	const char *what;
	enum begun begun;
	struct packet pkt;		/* its address is an offset in the region */
	u8 nak;				/* by default, NAK_INVALID */
	enum ibv_wc_status status;	/* of the receive, if the request itself took it */
	unsigned int denied;		/* access rights that the QP lacks */
};

static const struct flaw flaws[] = {
	{ "a SEND's middle alone", NOTHING, { SEND_MIDDLE, .len = MTU } },
	{ "a SEND's end alone", NOTHING, { SEND_LAST, .len = 8 } },
	{ "a WRITE's middle alone", NOTHING, { WRITE_MIDDLE, .len = MTU } },
	{ "a WRITE's end alone", NOTHING, { WRITE_LAST_IMM, .len = 8 } },
	{ "a SEND in a SEND", A_SEND, { SEND_ONLY, .len = 8 } },
	{ "a second start of a SEND", A_SEND, { SEND_FIRST, .len = MTU } },
	{ "a WRITE's middle in a SEND", A_SEND, { WRITE_MIDDLE, .len = MTU } },
	{ "a WRITE's end in a SEND", A_SEND, { WRITE_LAST, .len = REST } },
	{ "an atomic in a SEND", A_SEND, { FETCH_ADD, .swap = 1 } },
	{ "a WRITE in a WRITE", A_WRITE, { WRITE_ONLY, .length = 8, .len = 8 } },
	{ "a SEND's end in a WRITE", A_WRITE, { SEND_LAST, .len = REST } },
	{ "a READ in a WRITE", A_WRITE, { READ, .length = 8 } },

	{ "a short start", NOTHING, { SEND_FIRST, .len = MTU - 4 } },
	{ "a start with a pad", NOTHING, { SEND_FIRST, .len = MTU - 1 } },
	{ "a long start", NOTHING, { WRITE_FIRST, .length = 3 * MTU, .len = MTU + 4 } },
	{ "a short middle", A_SEND, { SEND_MIDDLE, .len = 256 } },
	{ "a middle with a pad", A_SEND, { SEND_MIDDLE, .len = MTU - 3 } },
	{ "an empty end", A_SEND, { SEND_LAST } },
	{ "a SEND beyond the MTU", NOTHING, { SEND_ONLY, .len = MTU + 1 } },
	{ "a WRITE beyond the MTU", NOTHING, { WRITE_ONLY, .length = MTU + 1, .len = MTU + 1 } },
	{ "a SEND beyond its buffer", A_SEND, { SEND_LAST, .len = RECV_SIZE - MTU + 1 },
	  .status = IBV_WC_LOC_LEN_ERR },

	{ "more than the RETH says", NOTHING,
	  { WRITE_ONLY, .addr = REGION_SIZE - 8, .length = 8, .len = 9 } },
	{ "less than the RETH says", NOTHING, { WRITE_ONLY, .length = 8, .len = 7 } },
	{ "data in an empty WRITE", NOTHING, { WRITE_ONLY, .len = 8 } },
	{ "a start that is all of its WRITE", NOTHING, { WRITE_FIRST, .length = MTU, .len = MTU } },
	{ "a middle beyond its WRITE", A_WRITE, { WRITE_MIDDLE, .len = MTU } },
	{ "an end beyond its WRITE", A_WRITE, { WRITE_LAST, .len = REST + 1 } },
	{ "an end short of its WRITE", A_WRITE, { WRITE_LAST, .len = REST - 1 } },
	{ "a WRITE beyond 2 GiB", NOTHING, { WRITE_FIRST, .length = TOO_LONG, .len = MTU } },
	{ "a READ beyond 2 GiB", NOTHING, { READ, .length = TOO_LONG } },

	{ "a misaligned addition", NOTHING, { FETCH_ADD, .addr = 4, .swap = 1 } },
	{ "a misaligned swap", NOTHING, { COMPARE_SWAP, .addr = 1 } },
	{ "a misaligned atomic write", NOTHING,
	  { ATOMIC_WRITE, .addr = 4, .length = 8, .len = 8 } },
	{ "a short atomic write", NOTHING, { ATOMIC_WRITE, .length = 8, .len = 4 } },
	{ "a long atomic write", NOTHING, { ATOMIC_WRITE, .length = 16, .len = 16 } },
	{ "a flush of no type", NOTHING, { FLUSH, .length = 8 } },
	{ "a flush of a reserved level", NOTHING, { FLUSH, .feth = 0x20 | IBV_FLUSH_GLOBAL } },
	{ "a flush to persistence", NOTHING, { FLUSH, .feth = IBV_FLUSH_PERSISTENT, .length = 8 },
	  NAK_ACCESS },
	{ "the invalidation of no key", NOTHING, { SEND_ONLY_INV }, NAK_ACCESS,
	  IBV_WC_LOC_ACCESS_ERR },

	{ "a WRITE that the QP denies", NOTHING, { WRITE_ONLY, .length = 8, .len = 8 },
	  .denied = IBV_ACCESS_REMOTE_WRITE },
	{ "an atomic write that the QP denies", NOTHING, { ATOMIC_WRITE, .length = 8, .len = 8 },
	  .denied = IBV_ACCESS_REMOTE_WRITE },
	{ "a READ that the QP denies", NOTHING, { READ, .length = 8 },
	  .denied = IBV_ACCESS_REMOTE_READ },
	{ "an atomic that the QP denies", NOTHING, { FETCH_ADD, .swap = 1 },
	  .denied = IBV_ACCESS_REMOTE_ATOMIC },
};

/* Each access covers .length bytes. @lacking is the key without the right that it needs. */
static const struct access {
	struct packet pkt;
	enum key_kind lacking;
} accesses[] = {
	{ { WRITE_ONLY, .length = 99, .len = 99 }, KEY_NO_WRITE },
	{ { WRITE_ONLY_IMM, .length = 99, .len = 99 }, KEY_NO_WRITE },
	{ { WRITE_FIRST, .length = MTU + 99, .len = MTU }, KEY_NO_WRITE },
	{ { READ, .length = MTU + 99 }, KEY_NO_READ },
	{ { FETCH_ADD, .length = 8, .swap = 1 }, KEY_NO_ATOMIC },
	{ { COMPARE_SWAP, .length = 8 }, KEY_NO_ATOMIC },
	{ { ATOMIC_WRITE, .length = 8, .len = 8 }, KEY_NO_WRITE },
	{ { FLUSH, .feth = IBV_FLUSH_GLOBAL, .length = 99 }, KEY_NO_FLUSH },
};

static void begin_message(enum begun begun)
{
	struct packet first = { SEND_FIRST, .length = MTU + REST, .len = MTU };

	if (begun == NOTHING)
		return;
	if (begun == A_WRITE)
		first.opcode = WRITE_FIRST;
	inject(with_rkey(first, KEY_GOOD, 0));
	memcpy(model + (begun == A_SEND ? RECV_AT : 0), sample, MTU);
}

static void expect_rc_fails(const struct flaw *flaw, u32 psn)
{
	u8 nak = flaw->nak ?: NAK_INVALID;

	expect_ack(psn, nak, 0);
	if (flaw->status || flaw->begun == A_SEND) {
		expect_recv_error(flaw->status ?: IBV_WC_REM_INV_REQ_ERR);
	} else {
		expect_qp_event(&target, nak == NAK_ACCESS ? IBV_EVENT_QP_ACCESS_ERR :
							     IBV_EVENT_QP_REQ_ERR);
		expect_recv_error(IBV_WC_WR_FLUSH_ERR);
	}
	wait_state(&target, IBV_QPS_ERR);
}

static void expect_uc_loses(const struct flaw *flaw)
{
	if (flaw->status == IBV_WC_LOC_LEN_ERR) {
		expect_recv_error(flaw->status);
		post_buffer(RECV_SIZE);
	} else {
		expect_rise(flaw->nak || flaw->denied ? BAD_KEY : OUT_OF_SEQUENCE, 1);
	}
}

static void try_flaw(const struct flaw *flaw, enum key_kind key)
{
	struct packet pkt = with_rkey(flaw->pkt, key, flaw->pkt.addr);
	bool reliable = params.type == IBV_QPT_RC;

	params.access = ACCESS_REMOTE & ~flaw->denied;
	target_connect();
	post_buffer(RECV_SIZE);
	begin_message(flaw->begun);

	pkt.psn = flaw->begun != NOTHING;
	inject(pkt);
	if (reliable)
		expect_rc_fails(flaw, pkt.psn);
	else
		expect_uc_loses(flaw);

	/* The part of the message that fits may have been written to the buffer. */
	if (flaw->status == IBV_WC_LOC_LEN_ERR)
		memcpy(model + RECV_AT, region + RECV_AT, RECV_SIZE);
	if (reliable)
		expect_nothing_else();
	else
		expect_alive(pkt.psn + 1, 0);
}

/* On UC, a first packet within a message is valid: the previous message has lost its end. */
static bool applies_to_service(const struct flaw *flaw)
{
	u8 opcode = flaw->pkt.opcode;
	bool starts = opcode == SEND_FIRST || opcode == SEND_ONLY || parts_of(opcode) & RETH;

	return params.type == IBV_QPT_RC || (opcode < READ && !(flaw->begun && starts));
}

void invalid_requests(long type)
{
	target_open(type);
	for (size_t i = 0; i < ARRAY_SIZE(flaws); i++) {
		step("%s", flaws[i].what);
		for (int j = 0; j < nr_families() && applies_to_service(&flaws[i]); j++)
			try_flaw(&flaws[i], KEY_GOOD);
	}
}

static void try_access(const struct access *access, enum key_kind key, long offset)
{
	struct flaw flaw = { .pkt = access->pkt, .nak = NAK_ACCESS };

	step("opcode %#x, key %d, offset %ld", flaw.pkt.opcode, key, offset);
	flaw.pkt.addr = offset;
	if (flaw.pkt.opcode == WRITE_ONLY_IMM)
		flaw.status = IBV_WC_LOC_ACCESS_ERR;
	for (int i = 0; i < nr_families() && applies_to_service(&flaw); i++)
		try_flaw(&flaw, key);
}

void forbidden_accesses(long type)
{
	target_open(type);
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		const struct access *access = &accesses[i];
		long len = access->pkt.length, least = len == 8 ? 8 : 1;

		try_access(access, access->lacking, 0);
		/* One check rejects all of these keys, so a short run tries a third of them. */
		for (enum key_kind key = KEY_OTHER_PD; key < NR_KEYS; key++)
			if (nr_families() > 1 || (key + i) % 3 == 0)
				try_access(access, key, 0);

		try_access(access, KEY_GOOD, -least);
		try_access(access, KEY_GOOD, REGION_SIZE - len + least);
		/* The end wraps to 0 or beyond. A long enough access starts within the region. */
		try_access(access, KEY_TOP, REGION_SIZE + (len > GUARD + 8 ? -8 : GUARD - 8));
		try_access(access, KEY_BOTTOM, -GUARD - 8);
	}
}

/* Sends a valid request and checks its response. Returns the next PSN. */
static u32 expect_executed(struct packet pkt, enum key_kind key, u32 offset, u32 psn, u32 msn)
{
	u64 word;

	step("opcode %#x, key %d, offset %u", pkt.opcode, key, offset);
	memcpy(&word, model + offset, sizeof(word));
	pkt.psn = psn;
	pkt.ack_req = true;
	pkt.compare = word;
	inject(with_rkey(pkt, key, offset));
	memcpy(model + offset, sample, pkt.len);

	if (pkt.opcode == READ) {
		expect_read(psn, msn, offset, pkt.length);
		return psn + 2;
	}
	if (parts_of(pkt.opcode) & ATOMIC_ETH) {
		expect_packet((struct packet) {
			ATOMIC_ACK, .psn = psn, .msn = msn, .original = word,
		});
		word = pkt.opcode == FETCH_ADD ? word + pkt.swap : pkt.swap;
		memcpy(model + offset, &word, sizeof(word));
	} else if (pkt.opcode == WRITE_ONLY) {
		expect_ack(psn, ACKED, msn);
	} else {
		expect_read(psn, msn, 0, 0);
	}
	return psn + 1;
}

/* A control: without it, the NAKs above might be for some other mistake in our packets. */
void edges_are_accessible(long unused)
{
	target_open(IBV_QPT_RC);
	for (enum key_kind key = KEY_GOOD; key <= KEY_BOTTOM; key++) {
		u32 psn = 0, msn = 0;

		target_connect();
		for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
			struct packet pkt = accesses[i].pkt;

			if (pkt.opcode == WRITE_FIRST || pkt.opcode == WRITE_ONLY_IMM ||
			    (pkt.opcode == FLUSH && !CAN_FLUSH))
				continue;
			psn = expect_executed(pkt, key, 0, psn, ++msn);
			psn = expect_executed(pkt, key, REGION_SIZE - pkt.length, psn, ++msn);
		}
		expect_nothing_else();
	}
}

#define TAIL	(REGION_SIZE - MTU - REST)

/* A READ up to the region's end has PSNs 0 and 1, an atomic 2, and a WRITE 3. */
static void execute_originals(void)
{
	inject(with_rkey((struct packet) { READ, .length = MTU + REST }, KEY_GOOD, TAIL));
	expect_read(0, 1, TAIL, MTU + REST);
	expect_executed((struct packet) { FETCH_ADD, .swap = 1 }, KEY_GOOD, 0, 2, 2);
	expect_executed((struct packet) { WRITE_ONLY, .length = 8, .len = 8 }, KEY_GOOD, 8, 3, 3);
}

static void send_duplicate(const char *what, struct packet pkt, enum key_kind key, long offset)
{
	step("%s", what);
	inject(with_rkey(pkt, key, offset));
	expect_rise(DUPLICATE_REQUEST, 1);
}

/* Each duplicate gets a NAK, which does not end the connection. */
static void send_forbidden_duplicates(void)
{
	struct ibv_qp_attr attr = { .qp_access_flags = ACCESS_REMOTE & ~IBV_ACCESS_REMOTE_READ };

	send_duplicate("before the region", (struct packet) { READ, .length = 8 }, KEY_GOOD, -1);
	expect_ack(0, NAK_ACCESS, 1);

	send_duplicate("a range that wraps", (struct packet) { READ, .length = MTU }, KEY_GOOD,
		       -8 - rkeys[KEY_GOOD].base);
	expect_ack(0, NAK_ACCESS, 1);

	send_duplicate("one byte more", (struct packet) { READ, .length = MTU + REST + 1 },
		       KEY_GOOD, TAIL);
	expect_packet((struct packet) { READ_FIRST, .msn = 1, .len = MTU, .data = model + TAIL });
	expect_ack(1, NAK_ACCESS, 1);

	expect_eq(ibv_modify_qp(target.qp, &attr, IBV_QP_ACCESS_FLAGS), 0);
	send_duplicate("a right that the QP has lost", (struct packet) { READ, .length = 8 },
		       KEY_GOOD, 0);
	expect_ack(0, NAK_ACCESS, 1);
	expect_nothing_else();
}

void excessive_duplicates(long unused)
{
	static const struct {
		const char *what;
		struct packet pkt;
		enum key_kind key;
		long offset;
	} unanswered[] = {
		{ "more packets", { READ, .length = 2 * MTU + 1 } },
		{ "more from the middle", { READ, .psn = 1, .length = MTU + 1 } },
		{ "4 GiB", { READ, .length = 0xffffffff } },
		{ "before the first request", { READ, .psn = -1, .length = 8 } },
		{ "a READ for an atomic", { READ, .psn = 2, .length = 8 } },
		{ "a READ for a WRITE", { READ, .psn = 3, .length = 8 } },
		{ "an atomic for a READ", { FETCH_ADD, .swap = 1 } },
		{ "an atomic for a WRITE", { FETCH_ADD, .psn = 3, .swap = 1 } },
		{ "an atomic write for an atomic",
		  { ATOMIC_WRITE, .psn = 2, .length = 8, .len = 8 } },
		{ "another PD's key", { READ, .length = 8 }, KEY_OTHER_PD },
		{ "a key without the right", { READ, .length = 8 }, KEY_NO_READ },
		{ "a wrong guess at a key", { READ, .length = 8 }, KEY_WRONG_INDEX },
		{ "a right guess at a key", { READ, .length = 8 }, KEY_NO_WRITE },
	};

	target_open(IBV_QPT_RC);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_connect();
		post_buffer(RECV_SIZE);
		execute_originals();
		for (size_t j = 0; j < ARRAY_SIZE(unanswered); j++) {
			send_duplicate(unanswered[j].what, unanswered[j].pkt, unanswered[j].key,
				       unanswered[j].offset);
			expect_nothing_else();
		}

		send_forbidden_duplicates();
		expect_alive(4, 4);
	}
}
