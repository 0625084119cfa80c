// SPDX-License-Identifier: GPL-2.0
/*
 * A repeated READ reads memory again, and so later than the READs behind it did. The peer
 * may keep their responses only if that made no difference. So on a path that loses
 * responses, the responder keeps a digest of each one, and says whether a repeat matches.
 *
 * A CRC would not do. A block that ends with its own CRC has the same CRC whatever it holds.
 */

#include <linux/slab.h>
#include <linux/xxhash.h>

#include "engine/qp.h"

/*
 * A loss without digests costs all that was in flight. So after a repeat they are kept until
 * this many times as much has been sent, by when that cost would be small.
 */
#define FLIGHTS		64

/* No real digest has either value, since they all have the top bit set. */
#define UNSENT		0
#define CHANGED		1

struct weir_digests {
	u32 count;
	u64 values[];
};

static size_t digests_cost(u32 count)
{
	return kmalloc_size_roundup(sizeof(struct weir_digests) + count * sizeof(u64));
}

static struct weir_digests *digests_alloc(struct weir_qp *qp, u32 count)
{
	struct weir_account *account = qp->account;
	struct weir_digests *digests;
	struct mem_cgroup *old;

	/* A weir asks for no more than this at a time. */
	if (count > WEIR_WINDOW_MAX || qp->resp.nr_digests + count > WEIR_SPAN_MAX ||
	    !weir_account_charge(account, digests_cost(count)))
		return NULL;

	old = set_active_memcg(account->memcg);
	digests = kcalloc(1, digests_cost(count), GFP_NOWAIT | weir_account_gfp(account));
	set_active_memcg(old);
	if (!digests) {
		weir_account_uncharge(account, digests_cost(count));
		return NULL;
	}

	digests->count = count;
	qp->resp.nr_digests += count;
	return digests;
}

static void digests_free(struct weir_qp *qp, struct weir_digests *digests)
{
	if (!digests)
		return;

	qp->resp.nr_digests -= digests->count;
	weir_account_uncharge(qp->account, digests_cost(digests->count));
	kfree(digests);
}

/* The peer has repeated the READ request @pkt. */
void weir_digests_note_repeat(struct weir_qp *qp, const struct weir_packet *pkt)
{
	u32 epsn = qp->resp.proto.epsn, flight = epsn - weir_psn_expand(pkt->psn, epsn);

	if (qp->resp.proto.advisor.peer_listens)
		qp->resp.digests_wanted = max(qp->resp.digests_wanted, FLIGHTS * flight);
}

/* @pkt has been given a reply, in the place of an old one. */
void weir_digests_new_reply(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct weir_responder *resp = &qp->resp;
	u32 count;

	lockdep_assert_held(&qp->lock);

	digests_free(qp, weir_resp_swap_digests(&resp->proto, resp->proto.head - 1, NULL));
	if (!resp->digests_wanted || pkt->opcode != WEIR_OP_READ)
		return;

	count = weir_psn_count(pkt->length, qp->mtu_shift);
	resp->digests_wanted -= min(count, resp->digests_wanted);
	weir_resp_swap_digests(&resp->proto, resp->proto.head - 1, digests_alloc(qp, count));
}

void weir_digests_free_all(struct weir_qp *qp)
{
	u32 i;

	for (i = 0; qp->resp.nr_digests && i < qp->resp.proto.nr_replies; i++)
		digests_free(qp, weir_resp_swap_digests(&qp->resp.proto, i, NULL));
}

static bool digest_matches(u64 *known, const struct weir_packet *pkt, const u8 *payload)
{
	u64 digest = xxh64(payload, pkt->payload_len, pkt->psn) | BIT_ULL(63);

	*known = *known == UNSENT || *known == digest ? digest : CHANGED;
	return *known != CHANGED;
}

/* @pkt of @reply is about to leave with @payload. Return which copy it is. */
enum weir_copy weir_digests_check(const struct weir_reply *reply, const struct weir_packet *pkt,
				  const u8 *payload)
{
	bool matches;

	/* An atomic's result is saved, so its age does not matter. */
	if (!pkt->payload_len)
		return WEIR_COPY_UNCHANGED;
	if (reply->overtaken)
		return WEIR_COPY_CHANGED;

	matches = reply->digests &&
		  digest_matches(&reply->digests->values[pkt->psn - reply->psn], pkt, payload);
	if (!weir_reply_has_sent(reply, pkt->psn))
		return WEIR_COPY_FIRST;
	return matches ? WEIR_COPY_UNCHANGED : WEIR_COPY_CHANGED;
}
