// SPDX-License-Identifier: GPL-2.0
/*
 * The simulator replaces the engine with as little code as possible. A message is a
 * range of PSNs, and a READ's address is its PSN times the MTU, so each response shows
 * whether it was read from the right place.
 */

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "cc/notifier.h"
#include "events.h"
#include "proto/responder.h"
#include "proto/requester.h"
#include "sim.h"

#define LINE_RATE	10000000	/* kb/s */
#define HEADERS		58
#define HOST_GAP	2000		/* ns for each packet */
#define MAX_MESSAGES	16384
#define EARLY_BYTES	(WEIR_SPAN_MAX * sizeof(void *))
#define FIRST_PSN	0xfffff000	/* both wraps come soon */

enum side { REQUESTER, RESPONDER };

struct host {
	struct weir_cc_flow congestion;
	struct weir_notifier notifier;
	u64 turn;
	u64 wake_at;
	u64 free_at;
	struct weir_packet **early;	/* WEIR_SPAN_MAX of them, once there is one */
	u32 nr_early;
	u32 early_epsn;
};

struct message {
	u32 psn;
	u32 npsn;
	bool read;
};

struct flow {
	struct host host[2];
	struct weir_req_state req;
	struct weir_psn_range reads[WEIR_MAX_RD_ATOMIC];
	struct weir_resp_state resp;
	struct weir_reply replies[WEIR_MAX_RD_ATOMIC];
	struct weir_reply patches[WEIR_MAX_PATCHES];
	struct weir_psn_range served[WEIR_MAX_RD_ATOMIC];	/* what the last READs may repeat */
	u32 nr_served;
	u32 digests_from;	/* if @has_digests, READs from this PSN on have them */
	bool has_digests;
	struct message messages[MAX_MESSAGES];
	u32 oldest;
	u32 started;
	u64 delivered;
	u64 read_last;		/* when the responder last read what we have placed */
	u64 read_before;	/* the same, for the READs before the oldest */
	bool failed;
};

static struct sim {
	struct sim_setup setup;
	struct weir_cc_params params;
	struct weir_cc_params *settings;	/* &params */
	u64 now;
	u64 link_free_at[2];
	u32 turns[2];		/* of the bond, in each direction */
	bool settled;
	int advice;
	double average;
	u32 unmarked;
	u64 stalled_until;
	struct {
		u64 offered, dropped, sent, resent;
		double queue;
	} count;
} sim;

static void wake_at(struct flow *flow, enum side side, u64 when)
{
	assert(when > sim.now);
	if (when < flow->host[side].wake_at) {
		flow->host[side].wake_at = when;
		schedule((struct event){ .at = when, .owner = flow, .kind = side });
	}
}

static struct weir_packet *copy_of(const struct weir_packet *pkt)
{
	u32 len = pkt->payload ? pkt->payload_len : 0;
	struct weir_packet *copy = memcpy(malloc(sizeof(*pkt) + len), pkt, sizeof(*pkt));

	/* Only advice has a real payload. */
	if (len)
		copy->payload = memcpy(copy + 1, pkt->payload, len);
	return copy;
}

/* RED on an average, which spreads its marks evenly */
static bool red_marks(double queue)
{
	double low = sim.setup.buffer / 8.0, high = sim.setup.buffer / 2.0;

	sim.average += (queue - sim.average) / 32;
	if (sim.average < low)
		return false;
	if (sim.average < high &&
	    ++sim.unmarked * 0.1 * (sim.average - low) / (high - low) < drand48())
		return false;
	sim.unmarked = 0;
	return true;
}

static bool pass_bottleneck(struct event *event, u32 bytes, int link)
{
	u64 wait = sim.link_free_at[link] > sim.now ? sim.link_free_at[link] - sim.now : 0;
	double mbps = sim.setup.mbps / (sim.setup.bond_rtt_us ? 2.0 : 1.0);
	double queue = wait * (mbps / 8000.0);

	event->marked = sim.setup.red && red_marks(queue);
	sim.count.offered++;
	sim.count.queue += queue;
	if (queue + bytes > sim.setup.buffer) {
		sim.count.dropped++;
		return false;
	}
	sim.link_free_at[link] = sim.now + wait + (u64)(bytes * 8000.0 / mbps);
	event->at = sim.link_free_at[link];
	return true;
}

/* Data meets the bottleneck, whichever way it goes. */
static void transmit(struct flow *flow, enum side to, const struct weir_packet *pkt)
{
	struct event event = { .at = sim.now, .owner = flow, .kind = to };
	enum side narrow = sim.setup.work == SIM_READ ? REQUESTER : RESPONDER;
	int link = sim.setup.bond_rtt_us ? sim.turns[to]++ % 2 : 0;

	if (drand48() < sim.setup.loss || (sim.now < sim.stalled_until && !sim.setup.stall_keeps) ||
	    (to == narrow && !pass_bottleneck(&event, HEADERS + pkt->payload_len, link)))
		return;

	/* A thousandth of the stall is enough to keep the order. */
	if (event.at < sim.stalled_until)
		event.at = sim.stalled_until - (sim.stalled_until - event.at) / 1000;
	event.at += (link ? sim.setup.bond_rtt_us : sim.setup.rtt_us) * NSEC_PER_USEC / 2;
	for (int copies = 1 + (drand48() < sim.setup.disorder); copies--;) {
		struct weir_packet *copy = copy_of(pkt);

		copy->psn &= WEIR_PSN_MASK;
		event.data = copy;
		if (drand48() < sim.setup.disorder)
			event.at += drand48() * 4 * sim.setup.rtt_us * NSEC_PER_USEC;
		schedule(event);
	}
}

static const struct weir_packet *ooo_find(struct host *host, u32 epsn)
{
	for (; host->nr_early && host->early_epsn != epsn; host->early_epsn++) {
		struct weir_packet **slot = &host->early[host->early_epsn % WEIR_SPAN_MAX];

		host->nr_early -= !!*slot;
		free(*slot);
		*slot = NULL;
	}
	host->early_epsn = epsn;
	return host->nr_early ? host->early[epsn % WEIR_SPAN_MAX] : NULL;
}

static void ooo_clear(struct host *host)
{
	ooo_find(host, host->early_epsn + WEIR_SPAN_MAX);
}

static bool ooo_add(struct host *host, const struct weir_packet *pkt, u32 epsn)
{
	u32 psn = weir_psn_expand(pkt->psn, epsn);

	ooo_find(host, epsn);
	if (psn - epsn >= WEIR_SPAN_MAX)
		return false;
	if (!host->early)
		host->early = mmap(NULL, EARLY_BYTES, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (host->early[psn % WEIR_SPAN_MAX])
		return true;
	if (sim.setup.ooo_limit && host->nr_early >= sim.setup.ooo_limit)
		return false;

	host->early[psn % WEIR_SPAN_MAX] = copy_of(pkt);
	host->nr_early++;
	return true;
}

/* How many bytes may leave now. A host's CPU sends a packet at a time. */
static u32 begin_burst(struct flow *flow, enum side side, u32 *rate)
{
	struct host *host = &flow->host[side];

	if (sim.now < host->free_at) {
		wake_at(flow, side, host->free_at);
		return 0;
	}
	*rate = weir_cc_rate(&host->congestion, sim.now);
	if (!*rate)
		return 1;

	if (weir_pacer_take_turn(&host->congestion.rate_pacer, &host->turn, sim.now))
		return weir_cc_burst_bytes(&host->congestion, *rate);

	wake_at(flow, side, host->turn);
	return 0;
}

static void end_burst(struct flow *flow, enum side side, u32 rate, u32 bytes)
{
	struct host *host = &flow->host[side];

	weir_cc_burst_sent(&host->congestion, bytes, rate,
			   side == REQUESTER && sim.setup.work != SIM_DATAGRAMS, sim.now);
	if (sim.setup.line_mbps)
		host->free_at = sim.now + bytes * 8000ULL / sim.setup.line_mbps + 1;
	else
		host->free_at = sim.now + HOST_GAP + lrand48() % HOST_GAP;
	wake_at(flow, side, host->free_at);
}

static void notify(struct flow *flow, enum side side)
{
	struct weir_notifier *np = &flow->host[side].notifier;

	if (weir_notifier_take(np, &sim.params, sim.now))
		transmit(flow, !side, &(struct weir_packet){ .opcode = WEIR_OP_CNP });
	wake_at(flow, side, weir_notifier_wake_time(np));
}

static const struct message *message_of(struct flow *flow, u32 psn)
{
	bool mixed = sim.setup.work == SIM_MIXED;
	struct message *m;

	for (u32 low = flow->oldest, high = flow->started; low != high;) {
		u32 middle = low + (high - low) / 2;

		m = &flow->messages[middle % MAX_MESSAGES];
		if (psn - m->psn < m->npsn)
			return m;
		if (weir_psn_before(psn, m->psn))
			high = middle;
		else
			low = middle + 1;
	}

	assert(psn == flow->req.snd_max);
	if ((sim.setup.messages && flow->started == sim.setup.messages) ||
	    flow->started - flow->oldest == MAX_MESSAGES)
		return NULL;

	m = &flow->messages[flow->started++ % MAX_MESSAGES];
	m->psn = psn;
	m->npsn = mixed ? 1 + lrand48() % (1 << lrand48() % 7) : sim.setup.message;
	m->read = mixed ? lrand48() % 2 : sim.setup.work == SIM_READ;
	return m;
}

static u32 send_request(struct flow *flow, bool ask)
{
	struct weir_req_state *s = &flow->req;
	struct weir_packet pkt = { .psn = weir_req_next_psn(s) };
	const struct message *m = message_of(flow, pkt.psn);
	u32 left, npsn;

	if (!m)
		return 0;

	left = m->psn + m->npsn - pkt.psn;
	npsn = weir_req_grant(s, m->read ? left : 0, sim.now);
	if (!npsn)
		return 0;

	assert(npsn <= left);
	pkt.addr = (u64)pkt.psn << sim.setup.mtu_shift;
	pkt.ack_req = ask || m->read || left == 1 || weir_req_wants_ack(s, 1);
	if (m->read) {
		pkt.opcode = WEIR_OP_READ;
		pkt.length = npsn << sim.setup.mtu_shift;
	} else {
		pkt.opcode = weir_opcode_in_message(WEIR_OP_SEND_ONLY, left == m->npsn, left == 1);
		pkt.payload_len = 1U << sim.setup.mtu_shift;
		sim.count.sent++;
		sim.count.resent += pkt.psn != s->snd_max;
	}
	if (m->read && m->psn == s->snd_max && pkt.psn == m->psn)
		weir_req_read_begins(s);
	if (m->read && weir_req_doubles_read(s, pkt.psn)) {
		pkt.ack_req = false;
		transmit(flow, RESPONDER, &pkt);
	}
	transmit(flow, RESPONDER, &pkt);
	weir_req_sent(s, npsn, npsn << sim.setup.mtu_shift, m->read, m->read || pkt.ack_req,
		      sim.now);
	return HEADERS + pkt.payload_len;
}

static void complete_messages(struct flow *flow)
{
	for (; flow->oldest != flow->started; flow->oldest++) {
		const struct message *m = &flow->messages[flow->oldest % MAX_MESSAGES];

		if (weir_psn_before(flow->req.snd_una, m->psn + m->npsn))
			break;
		/* Nothing completes that was not executed. */
		assert(!weir_psn_before(flow->resp.epsn, m->psn + m->npsn));
	}
}

static bool memory_changes(u32 psn)
{
	return hash_64((u64)psn, 16) < sim.setup.changing * BIT(16);
}

static void place_response(struct flow *flow, const struct weir_packet *pkt)
{
	const struct message *m = message_of(flow, flow->req.snd_una);

	assert(m->read);
	if (flow->req.snd_una == m->psn)
		flow->read_before = flow->read_last;
	if (memory_changes(flow->req.snd_una)) {
		assert(sim.setup.disorder || sim.setup.bond_rtt_us ||
		       pkt->original >= flow->read_before);
		flow->read_last = max(flow->read_last, pkt->original);
	}

	assert((u32)(pkt->addr >> sim.setup.mtu_shift) == flow->req.snd_una);
	flow->delivered += pkt->payload_len;
	weir_req_responses_placed(&flow->req, 1, sim.now);
}

static struct host *response_queue(struct flow *flow)
{
	if (weir_req_take_stale(&flow->req))
		ooo_clear(&flow->host[REQUESTER]);
	return &flow->host[REQUESTER];
}

static void send_advice(struct flow *flow, enum side to, const struct weir_advice *advice)
{
	u8 payload[128];

	sim.advice++;
	weir_advice_build(advice, payload);
	if (sim.setup.ordinary_peer || (sim.setup.loses_advice && sim.settled))
		return;

	transmit(flow, to, &(struct weir_packet) {
		.opcode = to == RESPONDER ? WEIR_OP_REQUESTER_ADVICE : WEIR_OP_RESPONDER_ADVICE,
		.psn = advice->psn, .payload = payload, .payload_len = weir_advice_len(advice),
	});
}

static void run_requester(struct flow *flow)
{
	struct weir_req_state *s = &flow->req;
	u32 rate, grant, sent, bytes = 0;
	const struct weir_packet *pkt;
	struct weir_advice advice;

	while ((pkt = ooo_find(response_queue(flow), s->snd_una)))
		place_response(flow, pkt);
	complete_messages(flow);
	while (weir_req_detect_loss(s, sim.now) != WEIR_REQ_OK)
		;
	if (weir_req_is_due(s, sim.now))
		flow->failed |= weir_req_on_timer(s, false, sim.now) == WEIR_REQ_NO_RETRIES;
	if (flow->failed)
		return;

	if (s->advisor.due && s->selective) {
		weir_advisor_take(&s->advisor, s->snd_nxt, &advice);
		send_advice(flow, RESPONDER, &advice);
	}
	notify(flow, REQUESTER);
	grant = sim.now < s->defer_until ? 0 : begin_burst(flow, REQUESTER, &rate);
	while (bytes < grant && (sent = send_request(flow, rate && !bytes)))
		bytes += sent;
	if (bytes)
		end_burst(flow, REQUESTER, rate, bytes);
	wake_at(flow, REQUESTER, weir_req_wake_time(s, sim.now));
}

static void give_room(struct weir_scoreboard *sb)
{
	if (!sb->size)
		weir_scoreboard_grow(sb, malloc(WEIR_MAX_HOLES * sizeof(*sb->holes)),
				     WEIR_MAX_HOLES);
}

static void hold_response(struct flow *flow, const struct weir_packet *pkt)
{
	struct weir_req_state *s = &flow->req;
	u32 psn = weir_psn_expand(pkt->psn, s->snd_una);
	struct host *queue = response_queue(flow);

	if (!weir_req_may_hold(s, psn, message_of(flow, psn)->psn, weir_packet_copy(pkt)) ||
	    !ooo_add(queue, pkt, s->snd_una))
		weir_req_ooo_dropped(s, sim.now);
}

static void take_response(struct flow *flow, const struct weir_packet *pkt)
{
	struct weir_req_state *s = &flow->req;
	enum weir_req_verdict verdict;
	struct weir_advice advice;

	give_room(&s->requests);
	give_room(&s->responses);
	if (pkt->opcode == WEIR_OP_RESPONDER_ADVICE) {
		assert(!weir_advice_parse(&advice, pkt, s->snd_una));
		verdict = weir_req_on_sack(s, &advice, s->selective, sim.now);
	} else if (pkt->opcode == WEIR_OP_ACK) {
		verdict = weir_req_on_ack(s, pkt->psn, pkt->syndrome, sim.now);
	} else {
		verdict = weir_req_on_response(s, pkt->psn, weir_packet_copy(pkt), sim.now);
	}

	assert(verdict < WEIR_REQ_FATAL_NAK);
	if (verdict == WEIR_REQ_EXPECTED)
		place_response(flow, pkt);
	else if (verdict == WEIR_REQ_OUT_OF_ORDER)
		hold_response(flow, pkt);
}

static struct weir_psn_range span_of(struct flow *flow, const struct weir_packet *read)
{
	u32 psn = weir_psn_expand(read->psn, flow->resp.epsn);

	return (struct weir_psn_range){ psn, psn + (read->length >> sim.setup.mtu_shift) };
}

/* Some responders keep one record of a READ, and let each repeat overwrite it. */
static bool ignores_read(struct flow *flow, const struct weir_packet *pkt)
{
	struct weir_psn_range asked = span_of(flow, pkt);

	if (sim.setup.repeats == SIM_ANY_PART || !weir_psn_before(asked.psn, flow->resp.epsn))
		return false;

	for (int i = 0; i < WEIR_MAX_RD_ATOMIC; i++) {
		struct weir_psn_range *old = &flow->served[i];

		if (asked.psn - old->psn < old->end - old->psn &&
		    (sim.setup.repeats != SIM_TO_THE_END || asked.end == old->end)) {
			old->psn = asked.psn;
			return false;
		}
	}
	return true;
}

static void take_request(struct flow *flow, const struct weir_packet *pkt)
{
	struct weir_resp_state *r = &flow->resp;
	enum weir_resp_verdict verdict;
	struct weir_advice advice;

	if (pkt->opcode == WEIR_OP_REQUESTER_ADVICE) {
		assert(!weir_advice_parse(&advice, pkt, r->epsn));
		weir_resp_on_advice(r, &advice);
		return;
	}
	if (pkt->opcode == WEIR_OP_READ && ignores_read(flow, pkt))
		return;

	verdict = weir_resp_check(r, pkt);
	assert(verdict != WEIR_RESP_INVALID);
	if (verdict == WEIR_RESP_EXECUTE) {
		assert((u32)(pkt->addr >> sim.setup.mtu_shift) == r->epsn);
		flow->delivered += pkt->payload_len;
		if (pkt->opcode == WEIR_OP_READ)
			flow->served[flow->nr_served++ % WEIR_MAX_RD_ATOMIC] = span_of(flow, pkt);
		weir_resp_accept(r, pkt, 0);
	} else if (verdict == WEIR_RESP_GAP && !sim.setup.ordinary_peer) {
		u32 before = flow->host[RESPONDER].nr_early;

		if (ooo_add(&flow->host[RESPONDER], pkt, r->epsn))
			weir_resp_ooo_queued(r, pkt, flow->host[RESPONDER].nr_early == before);
		else
			weir_resp_ooo_refused(r);
	} else if (verdict == WEIR_RESP_DUPLICATE && pkt->opcode == WEIR_OP_READ &&
		   r->advisor.peer_listens && !flow->has_digests) {
		flow->has_digests = true;
		flow->digests_from = r->epsn;
	}
}

static enum weir_copy which_copy(const struct flow *flow, const struct weir_reply *reply)
{
	bool has_digest = flow->has_digests && !weir_psn_before(reply->psn, flow->digests_from);

	if (!flow->resp.advisor.peer_listens)
		return WEIR_COPY_UNKNOWN;
	if (!weir_reply_has_sent(reply, reply->next))
		return WEIR_COPY_FIRST;
	return has_digest && !memory_changes(reply->next) ? WEIR_COPY_UNCHANGED : WEIR_COPY_CHANGED;
}

static void run_responder(struct flow *flow)
{
	struct weir_resp_state *r = &flow->resp;
	struct host *host = &flow->host[RESPONDER];
	const struct weir_packet *early;
	struct weir_packet pkt = {};
	struct weir_advice advice;
	struct weir_reply *reply;
	u32 rate, grant, bytes = 0;

	notify(flow, RESPONDER);
	if (r->has_ooo) {
		while ((early = ooo_find(host, r->epsn)) && weir_resp_may_dequeue(r, early))
			take_request(flow, early);
		weir_resp_ooo_drained(r, host->nr_early);
	}

	grant = weir_resp_next_reply(r) ? begin_burst(flow, RESPONDER, &rate) : 0;
	while (bytes < grant && (reply = weir_resp_next_reply(r))) {
		pkt.addr = weir_resp_fill_reply(r, reply, &pkt);
		pkt.original = sim.now;
		pkt.ack_req = which_copy(flow, reply) & 1;
		pkt.solicited = which_copy(flow, reply) & 2;
		transmit(flow, REQUESTER, &pkt);
		bytes += HEADERS + pkt.payload_len;
		sim.count.sent++;
		sim.count.resent += reply->next != reply->high;
		weir_reply_sent(reply, 1);
	}
	if (bytes)
		end_burst(flow, RESPONDER, rate, bytes);
	if (r->advisor.due) {
		weir_resp_take_advice(r, &advice);
		send_advice(flow, REQUESTER, &advice);
	}
	if (weir_resp_take_ack(r, &pkt))
		transmit(flow, REQUESTER, &pkt);
}

static void run_datagrams(struct flow *flow, enum side side, const struct weir_packet *came)
{
	struct weir_packet pkt = { .payload_len = 1U << sim.setup.mtu_shift };
	u32 rate, grant, bytes;

	if (side == RESPONDER) {
		flow->delivered += came ? came->payload_len : 0;
		notify(flow, RESPONDER);
		return;
	}

	grant = begin_burst(flow, REQUESTER, &rate);
	for (bytes = 0; bytes < grant; bytes += HEADERS + pkt.payload_len)
		transmit(flow, RESPONDER, &pkt);
	if (bytes)
		end_burst(flow, REQUESTER, rate, bytes);
}

static void handle_event(const struct event *event)
{
	const struct weir_packet *pkt = event->data;	/* NULL for a timer */
	struct flow *flow = event->owner;
	enum side side = event->kind;
	struct host *host = &flow->host[side];

	if (flow->failed || (!pkt && event->at != host->wake_at))
		return;

	if (!pkt) {
		host->wake_at = TIME_NEVER;
	} else if (pkt->opcode == WEIR_OP_CNP) {
		weir_cc_cnp(&host->congestion, sim.now);
	} else {
		if (event->marked && !pkt->payload &&
		    (side == RESPONDER || pkt->opcode == WEIR_OP_ACK ||
		     weir_cc_marked(&host->congestion, sim.now)))
			host->notifier.marked = true;
		if (side == REQUESTER)
			take_response(flow, pkt);
		else if (sim.setup.work != SIM_DATAGRAMS)
			take_request(flow, pkt);
	}

	if (sim.setup.work == SIM_DATAGRAMS)
		run_datagrams(flow, side, pkt);
	else if (side == RESPONDER)
		run_responder(flow);
	else
		run_requester(flow);
}

static void run_for(u32 ms)
{
	u64 end = sim.now + ms * NSEC_PER_MSEC;

	while (next_event_time() < end) {
		struct event event = next_event();

		sim.now = event.at;
		handle_event(&event);
		free(event.data);
	}
	sim.now = end;
}

static void start_flow(struct flow *flow, u64 at)
{
	struct weir_req_state *s = &flow->req;

	s->timeout = 14;
	s->retry_cnt = 7;
	s->max_rd_atomic = sim.setup.max_rd_atomic ?: WEIR_MAX_RD_ATOMIC;
	s->reads = flow->reads;
	s->read_mask = WEIR_MAX_RD_ATOMIC - 1;
	s->selective = !sim.setup.go_back_n;
	weir_req_start(s, FIRST_PSN, &flow->host[REQUESTER].congestion);
	weir_resp_start(&flow->resp, FIRST_PSN, sim.setup.mtu_shift);
	weir_resp_grow_replies(&flow->resp, flow->replies, s->max_rd_atomic);
	flow->resp.patches = flow->patches;

	for (int side = REQUESTER; side <= RESPONDER; side++) {
		struct weir_cc_flow *congestion = &flow->host[side].congestion;

		congestion->cc.line_rate = sim.setup.line_mbps * 1000 ?: LINE_RATE;
		congestion->cc.mtu = 1U << sim.setup.mtu_shift;
		congestion->cc.reliable = sim.setup.work != SIM_DATAGRAMS;
		congestion->cc.ecn = true;
		weir_cc_start(congestion, &sim.settings, sim.setup.burst_time, sim.now);
		flow->host[side].wake_at = TIME_NEVER;
	}
	wake_at(flow, REQUESTER, at);
}

static struct sim_result summarize(const struct flow *flows)
{
	double sum = 0, squares = 0, least = INFINITY;
	struct sim_result result = {};
	int n = sim.setup.flows;

	for (int i = 0; i < n; i++) {
		double bytes = flows[i].delivered;

		sum += bytes;
		squares += bytes * bytes;
		least = min(least, bytes);
		result.failed += flows[i].failed;
		result.finished += sim.setup.messages && flows[i].oldest == sim.setup.messages;
	}
	result.used = sum * 8 / 1000 / sim.setup.measure_ms / sim.setup.mbps;
	result.jain = sum * sum / (n * squares + 1);
	result.least = least * n / (sum + 1);
	result.dropped = sim.count.dropped / (sim.count.offered + 1.0);
	result.resent = sim.count.resent / (sim.count.sent + 1.0);
	result.advice = sim.advice;
	result.queue = sim.count.queue / (sim.count.offered + 1);
	return result;
}

static void clean_up(struct flow *flows)
{
	while (next_event_time() != TIME_NEVER)
		free(next_event().data);

	for (int i = 0; i < sim.setup.flows; i++) {
		for (struct host *host = flows[i].host; host < flows[i].host + 2; host++) {
			ooo_clear(host);
			if (host->early)
				munmap(host->early, EARLY_BYTES);
		}
		free(flows[i].req.requests.holes);
		free(flows[i].req.responses.holes);
	}
	free(flows);
}

/* A test's own seeds are below this, so each WEIR_SEED gives it different ones. */
#define SEEDS_PER_RUN	1000

struct sim_result simulate(const struct sim_setup *setup)
{
	u64 apart = (setup->messages ? 10 : 200) * NSEC_PER_USEC;
	struct flow *flows = calloc(setup->flows, sizeof(*flows));
	struct sim_result result;

	sim = (struct sim){ .setup = *setup, .now = NSEC_PER_SEC };
	sim.setup.mtu_shift = setup->mtu_shift ?: 10;
	sim.setup.burst_time = setup->burst_time ?: WEIR_MAX_BURST_TIME;
	sim.setup.message = setup->message ?: 64;
	weir_cc_load_profile(&sim.params, WEIR_PROFILE_AUTO);
	sim.settings = &sim.params;
	srand48(setup->seed + SEEDS_PER_RUN * (atol(getenv("WEIR_SEED") ?: "1") - 1));

	for (int i = 0; i < setup->flows; i++)
		start_flow(&flows[i], sim.now + 1 + i * apart);
	run_for(setup->settle_ms);

	sim.stalled_until = sim.now + setup->stall_ms * NSEC_PER_MSEC;
	sim.settled = true;
	sim.setup.rtt_us = setup->new_rtt_us ?: setup->rtt_us;
	run_for(setup->stall_ms + setup->recover_ms);

	memset(&sim.count, 0, sizeof(sim.count));
	for (int i = 0; i < setup->flows; i++)
		flows[i].delivered = 0;
	run_for(setup->measure_ms);

	result = summarize(flows);
	clean_up(flows);
	return result;
}
