// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a port's speed and lossless priorities, and a MAC control frame. The
 * parser must agree with a plain reading of it, and the gates must do as it says.
 */

#include "input.h"
#include "logic/frame.h"
#include "logic/gate.h"

#define NOW	NSEC_PER_SEC

/* 802.1Qbb's */
struct frame {
	u8 destination[6];
	u8 source[6];
	__be16 type;		/* the caller has looked at this */
	__be16 opcode;
	u8 reserved;
	u8 prios;
	__be16 quanta[8];
};

static int verdict(const struct frame *frame, size_t len)
{
	if (len < offsetof(struct frame, reserved))
		return -EBADMSG;
	if (be16toh(frame->opcode) != 0x0101)
		return -EOPNOTSUPP;
	if (len < sizeof(*frame) || get_be(frame->destination, 6) != 0x0180c2000001)
		return -EBADMSG;
	return frame->source[0] & 1 ? -EBADMSG : 0;
}

static void check_rebuilt(const struct swdcb_pause *pause, struct frame frame)
{
	u8 built[ETH_ZLEN], expected[ETH_ZLEN] = {};

	frame.type = htobe16(0x8808);
	frame.reserved = 0;
	memcpy(expected, &frame, sizeof(frame));
	memset(built, 0xa5, sizeof(built));
	swdcb_frame_build(pause, built);
	assert(!memcmp(built, expected, sizeof(built)));
}

/* A quantum is 512 bit times, and only a lossless priority waits for any. */
static void check_gate(const struct swdcb_config *config, int prio, u16 quanta)
{
	bool lossless = config->pfc & BIT(prio);
	u64 time = lossless ? quanta * 512ULL * NSEC_PER_MSEC / config->speed : 0;
	const struct swdcb_prio_config *chosen = &config->prio[prio];
	struct swdcb_gate gate = {};
	u8 events = swdcb_gate_pause(&gate, config, prio, quanta, NOW);

	events |= swdcb_gate_update(&gate, config, prio, true, NOW);
	assert(events == (lossless ? 0 : BIT(SWDCB_EVENT_MISMATCH)));
	assert(swdcb_gate_wake_time(&gate, chosen, NOW) > NOW);
	assert(!time || swdcb_gate_state(&gate, chosen, NOW + time - 1) == SWDCB_GATE_SHUT);
	assert(swdcb_gate_state(&gate, chosen, NOW + time) == SWDCB_GATE_OPEN);
}

static void check_gates(const struct swdcb_pause *pause, u32 speed, u8 pfc)
{
	struct swdcb_config config;

	swdcb_config_init(&config);
	config.link_speed = speed;
	config.pfc = pfc;
	assert(!swdcb_config_derive(&config));
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		if (pause->prios & BIT(prio))
			check_gate(&config, prio, pause->quanta[prio]);
}

int try_input(const u8 *data, size_t size)
{
	struct input in = { data, size };
	u32 speed = take(&in, 4);
	u8 pfc = take(&in, 1);
	size_t len = in.left;
	struct swdcb_pause pause;
	struct frame frame;
	int err = swdcb_frame_parse(&pause, in.data, len);

	take_bytes(&in, &frame, sizeof(frame));
	assert(err == verdict(&frame, len));
	if (err)
		return 0;

	assert(pause.prios == frame.prios && !memcmp(pause.source, frame.source, ETH_ALEN));
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		assert(pause.quanta[prio] == be16toh(frame.quanta[prio]));
	check_rebuilt(&pause, frame);
	check_gates(&pause, speed, pfc);
	return 0;
}
