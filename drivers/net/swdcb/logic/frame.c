// SPDX-License-Identifier: GPL-2.0
/*
 * Parsing and building PFC frames. A frame that reports progress does so in its padding,
 * which every other receiver ignores: a signature, then a time for each priority.
 */

#include "logic/frame.h"

#define OPCODE_PFC	0x0101
#define SIGNATURE	0x73776463	/* "swdc" */

enum offset {
	AT_SOURCE	= 6,
	AT_TYPE		= 12,
	AT_OPCODE	= 14,
	AT_RESERVED	= 16,
	AT_PRIOS	= 17,
	AT_QUANTA	= 18,
	AT_SIGNATURE	= SWDCB_FRAME_LEN,
	AT_MOVED	= 38,
	AT_END		= 54,
};

static const u8 destination[ETH_ALEN] = { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x01 };

/* Return -EOPNOTSUPP for a MAC control frame that is not PFC, and -EBADMSG if malformed. */
int swdcb_frame_parse(struct swdcb_pause *pause, const u8 *frame, unsigned int len)
{
	bool progress;
	int i;

	if (len < AT_RESERVED)
		return -EBADMSG;
	if (get_unaligned_be16(frame + AT_OPCODE) != OPCODE_PFC)
		return -EOPNOTSUPP;
	if (len < SWDCB_FRAME_LEN || memcmp(frame, destination, ETH_ALEN) ||
	    frame[AT_SOURCE] & 1)
		return -EBADMSG;

	memcpy(pause->source, frame + AT_SOURCE, ETH_ALEN);
	pause->prios = frame[AT_PRIOS];
	progress = len >= AT_END && get_unaligned_be32(frame + AT_SIGNATURE) == SIGNATURE;
	for (i = 0; i < SWDCB_PRIOS; i++) {
		pause->quanta[i] = get_unaligned_be16(frame + AT_QUANTA + 2 * i);
		pause->moved_ms[i] = progress ? get_unaligned_be16(frame + AT_MOVED + 2 * i) : 0;
	}
	return 0;
}

void swdcb_frame_build(const struct swdcb_pause *pause, u8 frame[ETH_ZLEN])
{
	int i;

	memset(frame, 0, ETH_ZLEN);
	memcpy(frame, destination, ETH_ALEN);
	memcpy(frame + AT_SOURCE, pause->source, ETH_ALEN);
	put_unaligned_be16(ETH_P_PAUSE, frame + AT_TYPE);
	put_unaligned_be16(OPCODE_PFC, frame + AT_OPCODE);
	frame[AT_PRIOS] = pause->prios;
	for (i = 0; i < SWDCB_PRIOS; i++) {
		put_unaligned_be16(pause->quanta[i], frame + AT_QUANTA + 2 * i);
		put_unaligned_be16(pause->moved_ms[i], frame + AT_MOVED + 2 * i);
		if (pause->moved_ms[i])
			put_unaligned_be32(SIGNATURE, frame + AT_SIGNATURE);
	}
}
