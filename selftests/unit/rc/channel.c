// SPDX-License-Identifier: GPL-2.0
/* Injects faults between two QPs and in their hosts, until the channel becomes clean. */

#include "rc/rc.h"

/* After a drop, a host holds off for up to this long. */
#define HOST_BACKOFF	(3200 * NSEC_PER_USEC)

struct batch {
	u32 len;
	u32 stride;
	u8 data[];
};

struct channel channel;

/* Faults hide each other, so each is absent from some schedules. */
static u32 random_odds(u32 absent)
{
	return one_in(absent) ? random_magnitude(2, max(channel.dirty_packets / 8, 64U)) : 0;
}

/* Choose the faults for a schedule of about @packets packets. */
void make_channel(u32 packets)
{
	channel = (struct channel){};
	channel.latency = random_magnitude(NSEC_PER_USEC, 25 * NSEC_PER_MSEC);
	channel.longest_delay = channel.latency * random_magnitude(1, 1000);
	channel.odds.split = random_below(4);
	if (one_in(32))
		return;

	channel.dirty_packets = random_between(1, 4 * packets);
	channel.odds.no_page = random_odds(3);
	if (channel.odds.no_page && one_in(2))
		return;

	channel.odds.loss = one_in(4) ? 0 : random_odds(1);
	channel.odds.copy = random_odds(2);
	channel.odds.delay = random_odds(2);
	channel.odds.mark = random_odds(4);
	channel.odds.host_drop = random_odds(4);
	channel.odds.no_route = random_odds(8);
	channel.odds.no_memory = random_odds(8);
}

void note_harm(u64 until)
{
	channel.harm_until = max(channel.harm_until, until);
}

static bool happens(u32 odds)
{
	if (!channel.dirty_packets || !one_in(odds))
		return false;

	note_harm(mock_now + channel.latency);
	return true;
}

static bool is_cut_off(const struct end *end)
{
	return channel.outage_ends & BIT(end->name - 'A') &&
	       mock_now >= channel.outage[0] && mock_now < channel.outage[1];
}

static void trace_batch(const struct end *end, const char *verb, const u8 *data, u32 len,
			u32 stride)
{
	for (u32 at = 0; replaying && at < len; at += stride) {
		struct weir_packet pkt = {};

		weir_packet_parse(&pkt, data + at, min(stride, len - at));
		trace(end, "%-8s PSN %06x, opcode %02x, syndrome %02x, %u bytes%s", verb, pkt.psn,
		      pkt.opcode, pkt.syndrome, pkt.payload_len ?: pkt.length,
		      pkt.ack_req ? ", asks" : "");
	}
}

static void send_copy(struct end *end, const u8 *data, u32 len, u32 stride, bool late)
{
	struct batch *batch = malloc(sizeof(*batch) + len);
	u64 at = max(mock_now, end->mock.txq.paused_until) + channel.latency;

	*batch = (struct batch){ len, stride };
	memcpy(batch->data, data, len);
	at = max(at, end->last_arrival);
	if (late) {
		at += random_magnitude(1, channel.longest_delay);
		note_harm(at);
	} else {
		at += random_below(channel.latency / 64);
		end->last_arrival = at;
	}
	schedule((struct event) {
		.at = at, .kind = ARRIVAL, .owner = end->peer, .data = batch,
		.marked = happens(channel.odds.mark),
	});
}

/* Deliver, delay, duplicate or lose these packets together. */
static void carry(struct end *end, const u8 *data, u32 len, u32 stride)
{
	u32 packets = (len + stride - 1) / stride;
	bool late = happens(channel.odds.delay);

	channel.packets += packets;
	if (is_cut_off(end) || happens(channel.odds.loss)) {
		trace_batch(end, "loses", data, len, stride);
		note_harm(mock_now + channel.latency);
		channel.lost += packets;
	} else {
		trace_batch(end, late ? "delays" : "sends", data, len, stride);
		send_copy(end, data, len, stride, late);
		channel.delayed += late * packets;
		for (; happens(channel.odds.copy); channel.copied += packets)
			send_copy(end, data, len, stride, one_in(2));
	}
	channel.dirty_packets -= min(packets, channel.dirty_packets);
}

static bool host_fails(u32 odds)
{
	if (!happens(odds))
		return false;

	channel.dirty_packets--;
	note_harm(mock_now + HOST_BACKOFF);
	return true;
}

int world_route(struct mock *mock, u32 len)
{
	if (!host_fails(channel.odds.no_route))
		return 0;

	trace(end_of(mock), "has no route");
	return -ENETUNREACH;
}

int world_transmit(struct mock *mock, const u8 *batch, u32 len, u32 stride)
{
	struct end *end = end_of(mock);
	u32 at = 0;

	/* A qdisc that cuts a batch up may have let some of it through. */
	if (host_fails(channel.odds.host_drop)) {
		trace_batch(end, "drops", batch, len, stride);
		if (len > stride && one_in(4))
			carry(end, batch, stride * random_between(1, (len - 1) / stride), stride);
		return -ENOBUFS;
	}

	for (u32 next = stride; next < len; next += stride) {
		if (one_in(channel.odds.split)) {
			carry(end, batch + at, next - at, stride);
			at = next;
		}
	}
	carry(end, batch + at, len - at, stride);
	return 0;
}

bool world_has_memory(void)
{
	return !happens(channel.odds.no_memory);
}

/* A page fault does not count as harm: a QP that may retry must outlast any. */
bool world_has_page(struct mock *mock)
{
	if (!channel.dirty_packets || !one_in(channel.odds.no_page))
		return true;

	channel.dirty_packets--;
	return false;
}

static bool is_rnr_nak(const u8 *packet)
{
	return packet[0] == WEIR_OP_ACK &&
	       (packet[WEIR_BTH_LEN] & WEIR_AETH_KIND) == WEIR_AETH_RNR;
}

void deliver(const struct event *arrival)
{
	struct batch *batch = arrival->data;
	struct end *end = arrival->owner;

	for (u32 at = 0; at < batch->len; at += batch->stride)
		end->rnr_naks += is_rnr_nak(batch->data + at);
	trace_batch(end, "receives", batch->data, batch->len, batch->stride);
	mock_receive(&end->mock, batch->data, batch->len, batch->stride, arrival->marked);
	free(batch);
}
