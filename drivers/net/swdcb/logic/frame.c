// SPDX-License-Identifier: GPL-2.0
/* Parsing and building PFC frames. */

#include "logic/frame.h"

#define OPCODE_PFC	0x0101

enum offset {
	AT_SOURCE	= 6,
	AT_TYPE		= 12,
	AT_OPCODE	= 14,
	AT_RESERVED	= 16,
	AT_PRIOS	= 17,
	AT_QUANTA	= 18,
};

static const u8 destination[ETH_ALEN] = { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x01 };

/* Return -EOPNOTSUPP for a MAC control frame that is not PFC, and -EBADMSG if malformed. */
int swdcb_frame_parse(struct swdcb_pause *pause, const u8 *frame, unsigned int len)
{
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
	for (i = 0; i < SWDCB_PRIOS; i++)
		pause->quanta[i] = get_unaligned_be16(frame + AT_QUANTA + 2 * i);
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
	for (i = 0; i < SWDCB_PRIOS; i++)
		put_unaligned_be16(pause->quanta[i], frame + AT_QUANTA + 2 * i);
}
