// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz the PFC frame parser. The input is a port's speed, its lossless priorities, how
 * much of each fixed field to put right, and a MAC control frame. The parser must agree with
 * the reference in this file, and each priority must then pause for as long as the frame says.
 */

#include "input.h"
#include "logic/frame.h"
#include "logic/pfc_rx.h"

#define NOW		NSEC_PER_SEC
#define SIGNATURE	"swdc"

/* The frame's layout in 802.1Qbb */
struct frame {
	u8 destination[6];
	u8 source[6];
	__be16 type;		/* the driver checks this before it calls the parser */
	__be16 opcode;
	u8 reserved;
	u8 prios;
	__be16 quanta[8];
};

/* What swdcb puts at the start of the padding, to report progress */
struct report {
	u8 signature[4];
	__be16 moved_ms[8];
};

static int expected_result(const struct frame *frame, size_t len)
{
	if (len < offsetof(struct frame, reserved))
		return -EBADMSG;
	if (be16toh(frame->opcode) != 0x0101)
		return -EOPNOTSUPP;
	if (len < sizeof(*frame) || get_be(frame->destination, 6) != 0x0180c2000001)
		return -EBADMSG;
	return frame->source[0] & 1 ? -EBADMSG : 0;
}

/* Padding that is cut short, or is not signed, reports nothing. */
static struct report take_report(struct input *in)
{
	bool whole = in->left >= sizeof(struct report);
	struct report report;

	take_bytes(in, &report, sizeof(report));
	return whole && !memcmp(report.signature, SIGNATURE, 4) ? report : (struct report){};
}

static void check_rebuilt(const struct swdcb_pause *pause, struct frame frame,
			  const struct report *report)
{
	static const __be16 none[8];
	u8 built[ETH_ZLEN], expected[ETH_ZLEN] = {};

	frame.type = htobe16(0x8808);
	frame.reserved = 0;
	memcpy(expected, &frame, sizeof(frame));
	if (memcmp(report->moved_ms, none, sizeof(none)))
		memcpy(expected + sizeof(frame), report, sizeof(*report));
	memset(built, 0xa5, sizeof(built));
	swdcb_frame_build(pause, built);
	assert(!memcmp(built, expected, sizeof(built)));
}

/* A quantum is 512 bit times, and only a lossless priority obeys a pause. */
static void check_pfc_rx(const struct swdcb_config *config, int prio, u16 quanta)
{
	bool lossless = config->pfc & BIT(prio);
	u64 time = lossless ? quanta * 512ULL * NSEC_PER_MSEC / config->speed : 0;
	const struct swdcb_prio_config *settings = &config->prio[prio];
	struct swdcb_pfc_rx pfc_rx = {};
	u8 events = swdcb_pfc_rx_handle_pause(&pfc_rx, config, prio, quanta, NOW);

	events |= swdcb_pfc_rx_update(&pfc_rx, config, prio, true, NOW);
	assert(events == (lossless ? 0 : BIT(SWDCB_EVENT_MISMATCH)));
	assert(swdcb_pfc_rx_wake_time(&pfc_rx, settings, NOW) > NOW);
	assert(!time || swdcb_pfc_rx_verdict(&pfc_rx, settings, NOW + time - 1) == SWDCB_PFC_WAIT);
	assert(swdcb_pfc_rx_verdict(&pfc_rx, settings, NOW + time) == SWDCB_PFC_SEND);
}

static void check_all_prios(const struct swdcb_pause *pause, u32 speed, u8 pfc)
{
	struct swdcb_config config;

	swdcb_config_init(&config);
	config.link_speed = speed;
	config.pfc = pfc;
	assert(!swdcb_config_derive(&config));
	for (int prio = 0; prio < SWDCB_PRIOS; prio++)
		if (pause->prios & BIT(prio))
			check_pfc_rx(&config, prio, pause->quanta[prio]);
}

static void check_frame(struct input in, u32 speed, u8 pfc)
{
	size_t len = in.left;
	struct swdcb_pause pause;
	struct report report;
	struct frame frame;
	int err = swdcb_frame_parse(&pause, in.data, len);

	take_bytes(&in, &frame, sizeof(frame));
	assert(err == expected_result(&frame, len));
	if (err)
		return;

	assert(pause.prios == frame.prios && !memcmp(pause.source, frame.source, ETH_ALEN));
	report = take_report(&in);
	for (int prio = 0; prio < SWDCB_PRIOS; prio++) {
		assert(pause.quanta[prio] == be16toh(frame.quanta[prio]));
		assert(pause.moved_ms[prio] == be16toh(report.moved_ms[prio]));
	}
	check_rebuilt(&pause, frame, &report);
	check_all_prios(&pause, speed, pfc);
}

/* A short run would not find the values of the fixed fields by itself. */
static void put_right(u8 *frame, size_t len, size_t at, const char *value, size_t bytes)
{
	if (at < len)
		memcpy(frame + at, value, min(bytes, len - at));
}

int try_input(const u8 *data, size_t size)
{
	struct input in = { data, size };
	u32 speed = take(&in, 4);
	u8 pfc = take(&in, 1);
	u8 destination = take(&in, 1), opcode = take(&in, 1), signature = take(&in, 1);
	size_t len = in.left;
	u8 *frame = malloc(len);

	take_bytes(&in, frame, len);
	put_right(frame, len, 0, "\x01\x80\xc2\x00\x00\x01", min(destination % 16, 6));
	put_right(frame, len, offsetof(struct frame, opcode), "\x01\x01", min(opcode % 8, 2));
	put_right(frame, len, sizeof(struct frame), SIGNATURE, min(signature % 8, 4));
	check_frame((struct input){ frame, len }, speed, pfc);
	free(frame);
	return 0;
}
