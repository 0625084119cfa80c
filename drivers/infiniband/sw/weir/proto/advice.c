// SPDX-License-Identifier: GPL-2.0
/*
 * The format of advice, and when to send it. After the BTH come these big-endian words:
 *
 *	MAGIC in three bytes, and the flags
 *	the slow PSN
 *	the first PSN and the number of the duplicates
 *	the same for each block
 */

#include "proto/advice.h"

/* Other manufacturers may use the same opcodes. This is "wr", and the format's version. */
#define MAGIC		0x777201

/* A sprayed packet that falls this far behind has met a queue, though perhaps no mark yet. */
#define SLOW_PACKETS	6

#define RANGE_LEN	8
#define FIXED_LEN	(8 + RANGE_LEN)
#define MAX_LEN		(FIXED_LEN + WEIR_SACK_BLOCKS * RANGE_LEN)

static void put_range(const struct weir_psn_range *range, u8 *p)
{
	put_unaligned_be32(range->psn & WEIR_PSN_MASK, p);
	put_unaligned_be32(range->end - range->psn, p + 4);
}

/* Return the length of the payload of @advice. */
u32 weir_advice_len(const struct weir_advice *advice)
{
	return FIXED_LEN + advice->sack.nr_blocks * RANGE_LEN;
}

void weir_advice_build(const struct weir_advice *advice, u8 *buf)
{
	const struct weir_sack *sack = &advice->sack;
	u32 i;

	put_unaligned_be32(MAGIC << 8 | advice->flags, buf);
	put_unaligned_be32(advice->slow_psn & WEIR_PSN_MASK, buf + 4);
	put_range(&sack->duplicates, buf + 8);
	for (i = 0; i < sack->nr_blocks; i++)
		put_range(&sack->blocks[i], buf + FIXED_LEN + i * RANGE_LEN);
}

static bool get_range(struct weir_psn_range *range, const u8 *p, u32 near)
{
	u32 count = get_unaligned_be32(p + 4);

	range->psn = weir_psn_expand(get_unaligned_be32(p), near);
	range->end = range->psn + count;
	return count <= WEIR_PSN_MASK;
}

/*
 * Read the untrusted advice in @pkt, and extend its PSNs to those nearest to @near. Return
 * 0, or -EPROTO if it is malformed. The PSNs may still be anything.
 */
int weir_advice_parse(struct weir_advice *advice, const struct weir_packet *pkt, u32 near)
{
	struct weir_sack *sack = &advice->sack;
	const u8 *buf = pkt->payload;
	u32 len = pkt->payload_len, i;

	if (len < FIXED_LEN || len > MAX_LEN || len % RANGE_LEN ||
	    get_unaligned_be32(buf) >> 8 != MAGIC || !get_range(&sack->duplicates, buf + 8, near))
		return -EPROTO;

	advice->flags = buf[3];
	advice->psn = weir_psn_expand(pkt->psn, near);
	advice->slow_psn = get_unaligned_be32(buf + 4);
	sack->nr_blocks = (len - FIXED_LEN) / RANGE_LEN;
	for (i = 0; i < sack->nr_blocks; i++)
		if (!get_range(&sack->blocks[i], buf + FIXED_LEN + i * RANGE_LEN, near))
			return -EPROTO;
	return 0;
}

/* Ask the peer for an answer, unless it has ignored too many. */
void weir_advisor_ask(struct weir_advisor *a)
{
	if (a->unanswered == WEIR_MAX_ASKS)
		return;

	a->due = true;
	a->flags |= WEIR_ADVICE_ASKS;
}

/* A QP that wants to spray has sent @packets, whether sprayed or not. */
void weir_advisor_ask_to_spray(struct weir_advisor *a, u32 packets)
{
	if (packets < a->until_ask) {
		a->until_ask -= packets;
		return;
	}

	a->until_ask = WEIR_ASK_INTERVAL;
	weir_advisor_ask(a);
}

/*
 * Nothing at all is arriving for a QP that wants to spray, so a missing answer means nothing.
 * If nothing ever has, the QP's own port may lead to a dead link, and only an answer can save it.
 */
void weir_advisor_silence(struct weir_advisor *a, bool from_the_start)
{
	if (a->peer_listens || from_the_start)
		a->unanswered = 0;
	/* Even a peer that has asked may have missed the answer, and so keep to a dead path. */
	weir_advisor_ask(a);
}

/* There is news for the peer, which may not be known to listen. */
void weir_advisor_tell(struct weir_advisor *a)
{
	if (a->peer_listens)
		a->due = true;
	else
		weir_advisor_ask(a);
}

/* The peer's packet with @psn has come by a congested path. */
void weir_advisor_report_slow(struct weir_advisor *a, u32 psn)
{
	if (!a->peer_sprays)
		return;

	a->due = true;
	a->flags |= WEIR_ADVICE_SLOW;
	a->slow_psn = psn;
}

/* The peer's packet with @psn has come after the one before @end. */
void weir_advisor_note_late(struct weir_advisor *a, u32 psn, u32 end)
{
	if (weir_psn_before(psn + SLOW_PACKETS, end))
		weir_advisor_report_slow(a, psn);
}

void weir_advisor_heard(struct weir_advisor *a, const struct weir_advice *advice)
{
	a->peer_listens = true;
	a->peer_sprays = advice->flags & WEIR_ADVICE_SPRAYS;
	a->unanswered = 0;
	a->due |= advice->flags & WEIR_ADVICE_ASKS;
}

/* Describe the advice that is due, with @psn and no SACK. */
void weir_advisor_take(struct weir_advisor *a, u32 psn, struct weir_advice *advice)
{
	*advice = (struct weir_advice){ .flags = a->flags, .psn = psn, .slow_psn = a->slow_psn };
	a->unanswered += !!(a->flags & WEIR_ADVICE_ASKS);
	weir_advisor_cancel(a);
}
