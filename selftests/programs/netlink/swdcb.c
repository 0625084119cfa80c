// SPDX-License-Identifier: GPL-2.0
/* swdcb's generic netlink family. */
#include <linux/genetlink.h>

#include "cases.h"
#include "netdev.h"
#include "numbers.h"
#include "storm.h"
#include "uapi/swdcb.h"

#define PRIO	7
#define BUFFER	(256 * 1024)

#define MAX_BUFFER	(256 << 20)
#define MAX_HEADROOM	(1024 << 20)

static const struct number port_table[] = {
	{ SWDCB_A_RATE, 0, ANY },
	{ SWDCB_A_RX_RATE, 0, ANY },
	{ SWDCB_A_DELAY, 0, 1000000 },
	{ SWDCB_A_BOUNDARY, 0, 1 },
	{ SWDCB_A_ROCE_RATE, 0, ANY },
	{ SWDCB_A_HEADROOM, 0, MAX_HEADROOM, .relative = true },
	{ SWDCB_A_STALL_TIMEOUT, 0, SWDCB_STALL_AUTO },
	{ SWDCB_A_SHARED_BUFFER, 0, MAX_BUFFER },
	{ SWDCB_A_RESERVE, 0, MAX_BUFFER },
	{}
};

static const struct number prio_table[] = {
	{ SWDCB_A_PRIO_INDEX, 0, 7, .relative = true },
	{ SWDCB_A_PRIO_XOFF, 0, ANY, .relative = true },
	{ SWDCB_A_PRIO_XON, 0, ANY, .relative = true },
	{ SWDCB_A_PRIO_ECN, 0, 1 },
	{ SWDCB_A_PRIO_KMIN, 0, ANY, .relative = true },
	{ SWDCB_A_PRIO_KMAX, 0, ANY, .relative = true },
	{ SWDCB_A_PRIO_PMAX, 0, 100 },
	{ SWDCB_A_PRIO_WATCHDOG, 0, SWDCB_ACTION_ALERT },
	{ SWDCB_A_PRIO_DETECT, 1, 60000 },
	{ SWDCB_A_PRIO_RESTORE, 1, 60000 },
	{ SWDCB_A_PRIO_ALARM_RATE, 0, ANY },
	{ SWDCB_A_PRIO_ALARM_TIME, 0, 1000 },
	{ SWDCB_A_PRIO_PMAX_PPM, 0, 1000000 },
	{ SWDCB_A_PRIO_ALPHA, 1, 128000000 },
	{}
};

static const struct nlmsghdr *settings;
static u32 ifindex;

void record_ports(void)
{
	begin_generic(SWDCB_GENL_NAME, SWDCB_CMD_GET, NLM_F_DUMP);
	settings = query_reply();
	record_reply(settings);
}

static void open_port(void)
{
	ifindex = add_port();
	watch_state(record_ports);
}

static u32 get_of_port(u16 type)
{
	return mnl_attr_get_u32(attr_of(settings, GENL_HDRLEN, type));
}

static u32 get_of_prio(u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, settings, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == SWDCB_A_PRIO &&
		    mnl_attr_get_u32(attr_in(attr, SWDCB_A_PRIO_INDEX)) == PRIO)
			return mnl_attr_get_u32(attr_in(attr, type));
	fail("the reply lacks priority %d", PRIO);
}

static void begin_prio(u32 prio)
{
	nest_start(SWDCB_A_PRIO);
	put_u32(SWDCB_A_PRIO_INDEX, prio);
}

/* Adds valid changes to the port, and to a priority that precedes the one under test. */
static void put_changes(void)
{
	u32 value = get_of_port(SWDCB_A_ROCE_RATE) ^ 1;

	put_u32(SWDCB_A_ROCE_RATE, value);
	begin_prio(0);
	put_u32(SWDCB_A_PRIO_ALARM_RATE, value);
	nest_end();
}

static void begin_indexed(u8 command, u16 flags)
{
	begin_generic(SWDCB_GENL_NAME, command, flags);
	put_u32(SWDCB_A_IFINDEX, ifindex);
}

static void begin_set(void)
{
	begin_indexed(SWDCB_CMD_SET, 0);
	put_changes();
}

static void begin_set_prio(void)
{
	begin_set();
	begin_prio(PRIO);
}

static const struct numbers of_port = {
	port_table, SWDCB_A_IFINDEX, SWDCB_A_MAX, begin_set, get_of_port, SWDCB_A_CLEAR_PEAKS,
};

static const struct numbers of_prio = {
	prio_table, SWDCB_A_PRIO_INDEX, SWDCB_A_PRIO_MAX, begin_set_prio, get_of_prio,
};

static void begin_unindexed(u8 command)
{
	begin_generic(SWDCB_GENL_NAME, command, 0);
	if (command == SWDCB_CMD_SET)
		put_changes();
}

static void refuse_index(u8 command, u32 index, size_t len, int error)
{
	u32 data[2] = { index };

	step("%zu bytes of index %u", len, index);
	begin_unindexed(command);
	expect_blamed(error, put_attr(SWDCB_A_IFINDEX, data, len));
}

void port_bad_indices(long command)
{
	open_port();
	begin_unindexed(command);
	expect_missing(SWDCB_A_IFINDEX);

	refuse_index(command, ifindex, 0, EINVAL);
	refuse_index(command, ifindex, 3, EINVAL);
	refuse_index(command, ifindex, 8, EINVAL);
	refuse_index(command, 0, 4, ENODEV);
	refuse_index(command, index_of(LOWER), 4, ENODEV);
	refuse_index(command, ifindex + 1, 4, ENODEV);
	refuse_index(command, ifindex | 1U << 31, 4, ENODEV);
}

void port_bad_commands(long unused)
{
	static const u8 commands[] = { SWDCB_CMD_UNSPEC, SWDCB_CMD_EVENT, 0xff };

	open_port();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		step("command %u", commands[i]);
		begin_indexed(commands[i], 0);
		put_changes();
		expect_refused(EOPNOTSUPP, NULL);
	}

	step("SET as a dump");
	begin_indexed(SWDCB_CMD_SET, NLM_F_DUMP);
	put_changes();
	expect_refused(EOPNOTSUPP, NULL);

	step("GET with a setting");
	begin_indexed(SWDCB_CMD_GET, 0);
	expect_blamed(EINVAL, put_u32(SWDCB_A_RATE, 1));

	step("a dump with an index, which would not filter it");
	begin_generic(SWDCB_GENL_NAME, SWDCB_CMD_GET, NLM_F_DUMP);
	expect_dump_refused(put_u32(SWDCB_A_IFINDEX, ifindex));
}

void port_bad_numbers(long unused)
{
	open_port();
	refuse_numbers(&of_port);
}

void port_bad_priorities(long unused)
{
	open_port();
	refuse_numbers(&of_prio);

	step("an empty nest");
	begin_set();
	nest_start(SWDCB_A_PRIO);
	expect_missing(SWDCB_A_PRIO_INDEX);

	step("a nest without an index");
	begin_set();
	nest_start(SWDCB_A_PRIO);
	put_u32(SWDCB_A_PRIO_PMAX, 1);
	expect_missing(SWDCB_A_PRIO_INDEX);

	step("a nest that is too short for an attribute");
	begin_set();
	expect_blamed(ERANGE, put_attr(SWDCB_A_PRIO | NLA_F_NESTED, NULL, 3));
}

void port_thresholds(long unused)
{
	/* A threshold of 0 is derived from the buffer's size. */
	static const struct {
		u32 xoff, xon, kmin, kmax;
		const char *reason;
	} rows[] = {
		{ BUFFER + 1, 0, 0, 0, "within the buffer" },
		{ ANY, 0, 0, 0, "within the buffer" },
		{ 0, 0, 0, BUFFER + 1, "within the buffer" },
		{ 0, 0, ANY, ANY, "within the buffer" },
		{ 1, 0, 0, 0, "XON must be below" },
		{ 0, ANY, 0, 0, "XON must be below" },
		{ 5000, 5000, 0, 0, "XON must be below" },
		{ 0, 0, ANY, 0, "Kmin must not be above" },
		{ 0, 0, 0, 1, "Kmin must not be above" },
		{ 0, 0, 5001, 5000, "Kmin must not be above" },
		{ BUFFER, BUFFER - 1, BUFFER, BUFFER },
		{ 2, 1, 1, 1 },
	};

	open_port();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		step("row %zu", i);
		begin_set_prio();
		put_u32(SWDCB_A_PRIO_XOFF, rows[i].xoff);
		put_u32(SWDCB_A_PRIO_XON, rows[i].xon);
		put_u32(SWDCB_A_PRIO_KMIN, rows[i].kmin);
		put_u32(SWDCB_A_PRIO_KMAX, rows[i].kmax);
		if (rows[i].reason) {
			expect_refused(EINVAL, rows[i].reason);
			continue;
		}
		expect_changed();
		expect_eq(get_of_prio(SWDCB_A_PRIO_XOFF), rows[i].xoff);
		expect_eq(get_of_prio(SWDCB_A_PRIO_XON), rows[i].xon);
		expect_eq(get_of_prio(SWDCB_A_PRIO_KMIN), rows[i].kmin);
		expect_eq(get_of_prio(SWDCB_A_PRIO_KMAX), rows[i].kmax);
		expect_eq(get_of_prio(SWDCB_A_PRIO_DERIVED), 0);
	}
}

static void build_threshold(u32 shared, u16 type, u32 value)
{
	step("attribute %u is %u, with a shared buffer of %u", type, value, shared);
	begin_set();
	put_u32(SWDCB_A_SHARED_BUFFER, shared);
	begin_prio(PRIO);
	put_u32(type, value);
}

/* The watched state has the shared buffer's size, which a refused request must not change. */
void port_shared_thresholds(long unused)
{
	static const u16 types[] = { SWDCB_A_PRIO_XOFF, SWDCB_A_PRIO_KMAX };

	open_port();
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		build_threshold(BUFFER, types[i], MAX_BUFFER);
		expect_changed();
		expect_eq(get_of_prio(types[i]), MAX_BUFFER);
		build_threshold(2 * BUFFER, types[i], MAX_BUFFER + 1);
		expect_refused(EINVAL, "within the buffer");
		build_threshold(0, types[i], BUFFER + 1);
		expect_refused(EINVAL, "within the buffer");
		build_threshold(0, types[i], BUFFER);
		expect_changed();
	}
}

static void headroom_is_fixed_or_derived(void)
{
	static const u32 sizes[] = { 1, MAX_HEADROOM, 0 };
	u32 derived = get_of_port(SWDCB_A_HEADROOM);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		step("a headroom of %u", sizes[i]);
		begin_set();
		put_u32(SWDCB_A_HEADROOM, sizes[i]);
		expect_changed();
		expect_eq(get_of_port(SWDCB_A_HEADROOM), sizes[i] ?: derived);
		expect_eq(get_of_port(SWDCB_A_DERIVED), sizes[i] ? 0 : 1U << SWDCB_A_HEADROOM);
	}
}

static void pmax_is_one_setting(void)
{
	step("Pmax in per cent");
	begin_set_prio();
	put_u32(SWDCB_A_PRIO_PMAX, 7);
	expect_changed();
	expect_eq(get_of_prio(SWDCB_A_PRIO_PMAX_PPM), 70000);

	step("Pmax in both units");
	begin_set_prio();
	put_u32(SWDCB_A_PRIO_PMAX_PPM, 5000);
	put_u32(SWDCB_A_PRIO_PMAX, 7);
	expect_changed();
	expect_eq(get_of_prio(SWDCB_A_PRIO_PMAX_PPM), 5000);
	expect_eq(get_of_prio(SWDCB_A_PRIO_PMAX), 1);
}

/* The priorities go first: a boundary port marks packets whatever their ECN setting is. */
void port_limits(long unused)
{
	open_port();
	accept_limits(&of_prio);
	accept_limits(&of_port);
	pmax_is_one_setting();
	headroom_is_fixed_or_derived();
}

static void build_random_request(void)
{
	begin_set();
	put_random_number(&of_port);
	begin_prio(PRIO);
	for (int i = random() % 3; i >= 0; i--)
		put_random_number(&of_prio);
}

static void check_settings(void)
{
	bool shared = get_of_port(SWDCB_A_SHARED_BUFFER);

	expect_within_limits(&of_port);
	expect_within_limits(&of_prio);

	/* A dynamic threshold is the reserve and a part of the shared buffer, and may be 0. */
	expect(shared || get_of_prio(SWDCB_A_PRIO_XON) < get_of_prio(SWDCB_A_PRIO_XOFF));
	expect(get_of_prio(SWDCB_A_PRIO_XOFF) <= (shared ? 2 * MAX_BUFFER : BUFFER));
	expect(get_of_prio(SWDCB_A_PRIO_KMIN) <= get_of_prio(SWDCB_A_PRIO_KMAX));
	expect(get_of_prio(SWDCB_A_PRIO_KMAX) <= (shared ? MAX_BUFFER : BUFFER));
}

void port_storm(long unused)
{
	open_port();
	run_storm(build_random_request, check_settings);
}
