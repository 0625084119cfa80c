// SPDX-License-Identifier: GPL-2.0
/*
 * Handles ICMP errors in which a router reports that a packet was too big. A QP's path MTU
 * cannot shrink, so retransmitting is useless and the request fails at once. As in RFC
 * 5927 for TCP, a report counts only if it quotes a packet that is in flight.
 */

#include <linux/hashtable.h>

#include "engine/sq.h"
#include "engine/too_big.h"
#include "net/too_big.h"

/* Where ACKs cannot tell what is in flight, this many recent packets are assumed to be. */
#define RECENT_PACKETS	1024

static u32 too_big_hash_key(const struct in6_addr *daddr, u16 sport)
{
	/* The key is never 0, which marks a QP that is not hashed. */
	return __ipv6_addr_jhash(daddr, sport & ~WEIR_SPRAY_BITS) | 1;
}

/*
 * The quoted packet does not contain our own QP number, so connected QPs are hashed by the
 * peer's address and our UDP port. Call this when the path or the state has changed. A
 * reader that follows a QP to another chain may miss a report, which is no worse than
 * losing the ICMP packet.
 */
void weir_too_big_track(struct weir_qp *qp)
{
	struct weir_adapter *adapter = qp->adapter;
	u32 key = 0;

	lockdep_assert_held(&qp->lock);

	if (weir_qp_can_receive(qp) && !weir_qp_is_datagram(qp))
		key = too_big_hash_key(&qp->path.daddr, qp->path.sport);
	if (key == qp->too_big.key)
		return;
	if (!key)
		qp->too_big.logged = false;

	spin_lock(&adapter->icmp_lock);
	hash_del_rcu(&qp->too_big.node);
	WRITE_ONCE(qp->too_big.key, key);
	if (key)
		hash_add_rcu(adapter->icmp_hash, &qp->too_big.node, key);
	spin_unlock(&adapter->icmp_lock);
}

static bool report_matches_path(const struct weir_qp *qp, const struct weir_too_big *report)
{
	const struct weir_source *from = &report->gid->source;
	const struct weir_path *path = &qp->path;

	return !((report->sport ^ path->sport) & ~WEIR_SPRAY_BITS) &&
	       ipv6_addr_equal(&report->daddr, &path->daddr) &&
	       ipv6_addr_equal(&from->addr, &path->source.addr) &&
	       from->net_cookie == path->source.net_cookie &&
	       weir_same_vrf(report->net, from->ifindex, path->source.ifindex);
}

/* Could the quoted packet have been too big, in a message of @length bytes? */
static bool packet_exceeds_report(const struct weir_qp *qp, const struct weir_too_big *report,
				  u32 length)
{
	struct weir_packet pkt = {
		.opcode		= report->has_bth ? report->opcode : WEIR_OP_WRITE_ONLY_IMM,
		.payload_len	= min(length, 1U << qp->mtu_shift),
	};

	return weir_packet_len(&pkt) > report->room;
}

static struct weir_send_wqe *request_in_flight(struct weir_qp *qp, u32 psn)
{
	const struct weir_req_state *s = &qp->req.proto;

	if (!weir_qp_can_send(qp) || psn - s->snd_una >= s->snd_max - s->snd_una)
		return NULL;
	return weir_sq_find(&qp->sq, psn);
}

/* Fail the quoted request. It completes in order, and earlier requests may still succeed. */
static bool too_big_fail_request(struct weir_qp *qp, const struct weir_too_big *report)
{
	struct weir_send_wqe *wqe;

	wqe = request_in_flight(qp, weir_psn_expand(report->psn, qp->req.proto.snd_una));
	if (!wqe || weir_wqe_wants_reply(wqe) || !packet_exceeds_report(qp, report, wqe->length))
		return false;

	if (wqe->status == IB_WC_SUCCESS)
		wqe->status = IB_WC_LOC_QP_OP_ERR;
	weir_requester_complete(qp);
	return true;
}

/*
 * Only the peer knows whether a response is still in flight. If the peer lacks the packet,
 * this NAK fails its READ. Otherwise the peer ignores the NAK and carries on.
 */
static bool too_big_nak_read(struct weir_qp *qp, const struct weir_too_big *report)
{
	struct weir_packet nak = {
		.opcode		= WEIR_OP_ACK,
		.pkey		= WEIR_DEFAULT_PKEY,
		.qpn		= qp->remote_qpn,
		.psn		= weir_psn_expand(report->psn, qp->resp.proto.epsn),
		.syndrome	= WEIR_NAK_OPERATIONAL,
	};
	const struct weir_reply *reply = weir_resp_find_sent(&qp->resp.proto, nak.psn);
	struct weir_tx tx;

	if (!reply || reply->opcode != WEIR_OP_READ)
		return false;

	nak.msn = reply->msn;
	weir_tx_begin(&tx, &qp->adapter->port, &qp->flow, &qp->path);
	weir_tx_one(&tx, &nak);
	return true;
}

/* Act on @report and return true, if it is about a packet of @qp. */
static bool too_big_handle_report(struct weir_qp *qp, const struct weir_too_big *report)
{
	if (!weir_qp_can_receive(qp) || !report_matches_path(qp, report) ||
	    !packet_exceeds_report(qp, report, U32_MAX))
		return false;

	/* Without a BTH the report names no request. The retransmission will be refused. */
	if (!report->has_bth)
		return (u16)(qp->flow.ip_id - 1 - report->ip_id) < RECENT_PACKETS;

	if (report->qpn != qp->remote_qpn)
		return false;
	if (!weir_qp_is_reliable(qp))
		return ((qp->req.proto.snd_max - 1 - report->psn) & WEIR_PSN_MASK) < RECENT_PACKETS;
	if (weir_opcodes[report->opcode].flags & WEIR_IS_RESPONSE)
		return too_big_nak_read(qp, report);
	return too_big_fail_request(qp, report);
}

static bool too_big_try_qp(struct weir_qp *qp, const struct weir_too_big *report)
{
	bool matched;

	spin_lock(&qp->lock);
	matched = too_big_handle_report(qp, report);
	if (matched) {
		weir_qp_count(qp, WEIR_ICMP_TOO_BIG);
		qp->flow.icmp_mtu = report->mtu;
	}
	if (matched && !qp->too_big.logged) {
		qp->too_big.logged = true;
		ibdev_warn_ratelimited(qp->ibqp->device,
				       "QP %u: path MTU %u is too big: ICMP reports an MTU of %u\n",
				       qp->qpn, 1U << qp->mtu_shift, report->mtu);
	}
	spin_unlock(&qp->lock);
	return matched;
}

bool weir_too_big_input(struct weir_port *port, const struct weir_too_big *report)
{
	struct weir_adapter *adapter = container_of(port, struct weir_adapter, port);
	u32 key = too_big_hash_key(&report->daddr, report->sport);
	struct weir_qp *qp;

	hash_for_each_possible_rcu(adapter->icmp_hash, qp, too_big.node, key)
		if (READ_ONCE(qp->too_big.key) == key && too_big_try_qp(qp, report))
			return true;
	return false;
}
