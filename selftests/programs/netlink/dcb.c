// SPDX-License-Identifier: GPL-2.0
/*
 * DCB netlink on a port. The core passes a request's objects to the driver one by one, and
 * undoes none after an error, so each request here has only one object.
 */
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include "cases.h"
#include "netdev.h"
#include "storm.h"

#define MAX_APPS	256
#define LAST		7		/* priority, class or buffer */
#define MIN_BUFFER	4096
#define MAX_BUFFER	(256 << 20)

/* The only error that the core lets setdcbx return */
#define DCBX_REFUSED	1

/* Newer than some systems' headers */
#define SEL_PCP		255
#define ATTR_PCP_APP	2
#define ATTR_TRUST	11
#define ATTR_REWRITE	12

union object {
	struct ieee_ets ets;
	struct ieee_pfc pfc;
	struct ieee_maxrate maxrate;
	struct dcbnl_buffer buffer;
};

/* Each sample is valid, and differs from a new port's settings. */
static const struct sample {
	u16 type;
	size_t size;
	union object object;
} ets = {
	DCB_ATTR_IEEE_ETS, sizeof(struct ieee_ets),
	{ .ets = { .tc_tsa = { IEEE_8021QAZ_TSA_ETS }, .tc_tx_bw = { 100 }, .prio_tc = { 1 } } },
}, pfc = {
	DCB_ATTR_IEEE_PFC, sizeof(struct ieee_pfc),
	{ .pfc = { .pfc_en = 0x08, .delay = 99 } },
}, maxrate = {
	DCB_ATTR_IEEE_MAXRATE, sizeof(struct ieee_maxrate),
	{ .maxrate = { { 1000 } } },
}, buffer = {
	DCB_ATTR_DCB_BUFFER, sizeof(struct dcbnl_buffer),
	{ .buffer = { { 0, 0, 0, 0, 0, 0, 0, LAST }, { [0] = 65536, [LAST] = 65536 } } },
};

static const struct sample *const samples[] = { &ets, &pfc, &maxrate, &buffer };

/* A sample, with one field replaced */
static union object draft;

#define AT(member)	{ &(member), sizeof(member) }

static const struct field {
	const struct sample *sample;
	struct {
		void *start;
		size_t size;
	} at;
	u64 good, bad;
	int error;
	const char *reason;
} fields[] = {
	{ &pfc, AT(draft.pfc.mbc), 1, 2, EINVAL, "MACsec" },
	{ &ets, AT(draft.ets.willing), 1, 2, EINVAL, "willing" },
	{ &ets, AT(draft.ets.prio_tc[LAST]), LAST, LAST + 1, EINVAL, "classes 0 to 7" },
	{ &ets, AT(draft.ets.reco_prio_tc[LAST]), LAST, LAST + 1, EINVAL, "classes 0 to 7" },
	{ &ets, AT(draft.ets.tc_tx_bw[LAST]), 100, 101, EINVAL, "at most 100" },
	{ &ets, AT(draft.ets.tc_rx_bw[LAST]), 100, 101, EINVAL, "at most 100" },
	{ &ets, AT(draft.ets.tc_reco_bw[LAST]), 100, 101, EINVAL, "at most 100" },
	{ &ets, AT(draft.ets.tc_tx_bw[0]), 100, 99, EINVAL, "add up to 100" },
	{ &ets, AT(draft.ets.tc_tsa[LAST]), IEEE_8021QAZ_TSA_ETS, 3, EOPNOTSUPP, "strict or ETS" },
	{ &ets, AT(draft.ets.tc_tsa[LAST]), IEEE_8021QAZ_TSA_STRICT, IEEE_8021QAZ_TSA_CB_SHAPER,
	  EOPNOTSUPP, "strict or ETS" },
	{ &ets, AT(draft.ets.tc_reco_tsa[LAST]), IEEE_8021QAZ_TSA_ETS, 3, EINVAL, "reserved" },
	{ &ets, AT(draft.ets.tc_reco_tsa[LAST]), IEEE_8021QAZ_TSA_VENDOR, 254, EINVAL, "reserved" },
	{ &maxrate, AT(draft.maxrate.tc_maxrate[LAST]), 1, 1ULL << 63, ERANGE, "A maxrate is" },
	{ &maxrate, AT(draft.maxrate.tc_maxrate[LAST]), UINT32_MAX, 1ULL << 32,
	  ERANGE, "A maxrate is" },
	{ &maxrate, AT(draft.maxrate.tc_maxrate[LAST]), 0, UINT64_MAX, ERANGE, "A maxrate is" },
	{ &buffer, AT(draft.buffer.prio2buffer[1]), LAST, LAST + 1, EINVAL },
	{ &buffer, AT(draft.buffer.prio2buffer[LAST]), 0, 1, EINVAL, "at least 4 KiB" },
	{ &buffer, AT(draft.buffer.buffer_size[LAST]), MIN_BUFFER, MIN_BUFFER - 1,
	  EINVAL, "at least 4 KiB" },
	{ &buffer, AT(draft.buffer.buffer_size[LAST]), MAX_BUFFER, MAX_BUFFER + 1,
	  EINVAL, "at most 256 MiB" },
	{ &buffer, AT(draft.buffer.buffer_size[1]), MAX_BUFFER, UINT32_MAX,
	  EINVAL, "at most 256 MiB" },
};

static const struct dcb_app an_app = { IEEE_8021QAZ_APP_SEL_DSCP, 3, 26 };

static void begin_nameless(u8 command)
{
	struct dcbmsg *header = begin_request(NETLINK_ROUTE, RTM_SETDCB, 0, sizeof(*header));

	header->cmd = command;
}

static void begin_dcb(u8 command)
{
	begin_nameless(command);
	put_string(DCB_ATTR_IFNAME, PORT_NAME);
}

static void begin_ieee(u8 command)
{
	begin_dcb(command);
	nest_start(DCB_ATTR_IEEE);
}

static const struct nlmsghdr *get_all(void)
{
	begin_dcb(DCB_CMD_IEEE_GET);
	return query_reply();
}

static const void *get_object(u16 type)
{
	return mnl_attr_get_payload(attr_in(attr_of(get_all(), sizeof(struct dcbmsg),
						    DCB_ATTR_IEEE), type));
}

static void record_all(void)
{
	record_reply(get_all());
	record_ports();
}

static void open_port(void)
{
	add_port();
	watch_state(record_all);
}

static void build_app(u8 command, u16 table, struct dcb_app app, size_t len)
{
	begin_ieee(command);
	nest_start(table);
	put_attr(app.selector == SEL_PCP ? ATTR_PCP_APP : DCB_ATTR_IEEE_APP, &app, len);
}

static void change_app(u8 command, struct dcb_app app)
{
	step("command %u, selector %u, priority %u, protocol %u",
	     command, app.selector, app.priority, app.protocol);
	build_app(command, DCB_ATTR_IEEE_APP_TABLE, app, sizeof(app));
}

void dcb_short_objects(long unused)
{
	static const u8 commands[] = { DCB_CMD_IEEE_SET, DCB_CMD_IEEE_DEL, DCB_CMD_SDCBX };

	open_port();
	step("no name");
	begin_nameless(DCB_CMD_IEEE_SET);
	nest_start(DCB_ATTR_IEEE);
	put_attr(pfc.type, &pfc.object, pfc.size);
	expect_refused(EINVAL, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		step("command %u alone", commands[i]);
		begin_dcb(commands[i]);
		expect_refused(EINVAL, NULL);
	}

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const struct sample *sample = samples[i];
		size_t lengths[] = { 0, sample->size - 1, sample->size };

		for (size_t j = 0; j < ARRAY_SIZE(lengths); j++) {
			step("%zu bytes of object %u", lengths[j], sample->type);
			begin_ieee(DCB_CMD_IEEE_SET);
			put_attr(sample->type, &sample->object, lengths[j]);
			if (lengths[j] < sample->size)
				expect_refused(ERANGE, NULL);
			else
				expect_changed();
		}
	}

	step("a short APP entry");
	build_app(DCB_CMD_IEEE_SET, DCB_ATTR_IEEE_APP_TABLE, an_app, sizeof(an_app) - 1);
	expect_refused(ERANGE, NULL);
	step("an empty mode");
	begin_dcb(DCB_CMD_SDCBX);
	expect_blamed(ERANGE, put_attr(DCB_ATTR_DCBX, NULL, 0));
}

static void set_field(const struct field *field, u64 value)
{
	void *at = field->at.start;

	draft = field->sample->object;
	step("row %td has %llu", field - fields, value);
	if (field->at.size == sizeof(u8))
		*(u8 *)at = value;
	else if (field->at.size == sizeof(u32))
		*(u32 *)at = value;
	else
		*(u64 *)at = value;

	begin_ieee(DCB_CMD_IEEE_SET);
	put_attr(field->sample->type, &draft, field->sample->size);
}

/* The bad values go first, while the rest of each sample still differs from the settings. */
void dcb_bad_fields(long unused)
{
	const struct field *field;

	open_port();
	for (field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		set_field(field, field->bad);
		expect_refused(field->error, field->reason);
	}
	for (field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		size_t offset = field->at.start - (void *)&draft;

		set_field(field, field->good);
		expect_eq(submit_request(NULL).error, 0);
		expect_same(get_object(field->sample->type) + offset, field->at.start,
			    field->at.size);
	}
}

void dcb_bad_apps(long unused)
{
	static const struct {
		u8 selector;
		u16 good, bad;
	} limits[] = {
		{ IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0, 1 },
		{ IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0x600, 0x5ff },
		{ IEEE_8021QAZ_APP_SEL_STREAM, 1, 0 },
		{ IEEE_8021QAZ_APP_SEL_DGRAM, 0xffff, 0 },
		{ IEEE_8021QAZ_APP_SEL_ANY, 1, 0 },
		{ IEEE_8021QAZ_APP_SEL_DSCP, 63, 64 },
		{ IEEE_8021QAZ_APP_SEL_DSCP, 0, 0x100 },
		{ SEL_PCP, 15, 16 },
	};
	static const u8 reserved[] = { 0, IEEE_8021QAZ_APP_SEL_DSCP + 1, SEL_PCP - 1 };

	open_port();
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct dcb_app good = { limits[i].selector, LAST, limits[i].good };

		if (good.selector == SEL_PCP && kernel_is_before(6, 2))
			continue;
		change_app(DCB_CMD_IEEE_SET, (struct dcb_app) { good.selector, 0, limits[i].bad });
		expect_refused(EINVAL, "out of range");
		change_app(DCB_CMD_IEEE_SET, (struct dcb_app) { good.selector, 8, good.protocol });
		expect_refused(EINVAL, "out of range");
		change_app(DCB_CMD_IEEE_DEL, good);
		expect_refused(ENOENT, NULL);
		change_app(DCB_CMD_IEEE_SET, good);
		expect_changed();
		change_app(DCB_CMD_IEEE_SET, good);
		expect_refused(EEXIST, NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++) {
		change_app(DCB_CMD_IEEE_SET, (struct dcb_app) { reserved[i], 1, 1 });
		expect_refused(EINVAL, NULL);
	}
}

void dcb_full_table(long unused)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DGRAM, 1, 1 };

	open_port();
	change_app(DCB_CMD_IEEE_SET, app);
	while (app.protocol++ < MAX_APPS - 1)
		put_attr(DCB_ATTR_IEEE_APP, &app, sizeof(app));
	expect_changed();
	change_app(DCB_CMD_IEEE_SET, app);
	expect_changed();

	change_app(DCB_CMD_IEEE_SET, an_app);
	expect_refused(ENOSPC, "at most 256");
	change_app(DCB_CMD_IEEE_DEL, app);
	expect_changed();
	change_app(DCB_CMD_IEEE_SET, an_app);
	expect_changed();
}

static void build_trust(const u8 *selectors, size_t count)
{
	step("trust in %zu selectors", count);
	begin_ieee(DCB_CMD_IEEE_SET);
	nest_start(ATTR_TRUST);
	for (size_t i = 0; i < count; i++)
		put_attr(selectors[i] == SEL_PCP ? ATTR_PCP_APP : DCB_ATTR_IEEE_APP,
			 &selectors[i], 1);
}

static void expect_trusted(const u8 *selectors, size_t count)
{
	const struct nlattr *all = attr_of(get_all(), sizeof(struct dcbmsg), DCB_ATTR_IEEE), *attr;
	const struct nlattr *table = attr_in(all, ATTR_TRUST);
	size_t i = 0;

	mnl_attr_for_each_nested(attr, table)
		expect(i < count && mnl_attr_get_u8(attr) == selectors[i++]);
	expect_eq(i, count);
}

void dcb_trust(long unused)
{
	static const u8 all[] = {
		SEL_PCP, IEEE_8021QAZ_APP_SEL_ETHERTYPE, IEEE_8021QAZ_APP_SEL_STREAM,
		IEEE_8021QAZ_APP_SEL_DGRAM, IEEE_8021QAZ_APP_SEL_ANY, IEEE_8021QAZ_APP_SEL_DSCP,
	};
	static const u8 bad[][2] = {
		{ SEL_PCP, 0 }, { SEL_PCP, IEEE_8021QAZ_APP_SEL_DSCP + 1 },
		{ SEL_PCP, SEL_PCP - 1 }, { SEL_PCP, SEL_PCP },
	};

	if (kernel_is_before(6, 3))
		skip("this kernel has no APP trust");

	open_port();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		build_trust(bad[i], 2);
		step("a second selector of %u", bad[i][1]);
		expect_refused(EINVAL, NULL);
	}
	build_trust(all, 1);
	put_attr(DCB_ATTR_IEEE_APP, NULL, 0);
	expect_refused(EINVAL, NULL);

	for (size_t count = 0; count <= ARRAY_SIZE(all); count++) {
		build_trust(all, count);
		expect_changed();
		expect_trusted(all, count);
	}
}

static void refuse_modes(void)
{
	static const u8 modes[] = {
		0, 0xff,
		DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_CEE,
		DCB_CAP_DCBX_LLD_MANAGED | DCB_CAP_DCBX_VER_IEEE,
		DCB_CAP_DCBX_STATIC | DCB_CAP_DCBX_VER_IEEE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		step("mode %#x", modes[i]);
		begin_dcb(DCB_CMD_SDCBX);
		put_attr(DCB_ATTR_DCBX, &modes[i], 1);
		expect_refused(DCBX_REFUSED, "only DCBX mode");
	}
}

void dcb_other_commands(long unused)
{
	u8 port_number = DCB_APP_IDTYPE_PORTNUM, priority = 1;
	u16 port = 3260;

	open_port();
	refuse_modes();

	step("CEE's APP entry");
	begin_dcb(DCB_CMD_SAPP);
	nest_start(DCB_ATTR_APP);
	put_attr(DCB_APP_ATTR_IDTYPE, &port_number, sizeof(port_number));
	put_attr(DCB_APP_ATTR_ID, &port, sizeof(port));
	put_attr(DCB_APP_ATTR_PRIORITY, &priority, sizeof(priority));
	expect_refused(EOPNOTSUPP, NULL);

	/* An older core ignores the attribute below. */
	if (kernel_is_before(6, 3))
		return;

	step("rewriting");
	build_app(DCB_CMD_IEEE_SET, ATTR_REWRITE, an_app, sizeof(an_app));
	expect_refused(EOPNOTSUPP, NULL);
}

static void build_random_request(void)
{
	const struct field *field = &fields[random() % ARRAY_SIZE(fields)];
	struct dcb_app app = { random() % 6, random() % 9, random() % 2 * 0x5c0 + random() % 66 };

	if (random() % 4)
		set_field(field, random() % 4 ? field->good : field->bad);
	else
		change_app(DCB_CMD_IEEE_SET, app);
}

/* Checks every setting that could index beyond an array, or overflow a sum. */
static void check_settings(void)
{
	const struct nlattr *all = attr_of(get_all(), sizeof(struct dcbmsg), DCB_ATTR_IEEE), *attr;
	const struct dcbnl_buffer *buffers = mnl_attr_get_payload(attr_in(all, buffer.type));
	const struct ieee_ets *classes = mnl_attr_get_payload(attr_in(all, ets.type));
	const struct nlattr *apps = attr_in(all, DCB_ATTR_IEEE_APP_TABLE);

	for (int i = 0; i <= LAST; i++) {
		expect(classes->prio_tc[i] <= LAST && classes->tc_tx_bw[i] <= 100);
		expect(buffers->prio2buffer[i] <= LAST && buffers->buffer_size[i] <= MAX_BUFFER);
		expect(buffers->buffer_size[buffers->prio2buffer[i]] >= MIN_BUFFER);
	}
	mnl_attr_for_each_nested(attr, apps) {
		const struct dcb_app *app = mnl_attr_get_payload(attr);

		expect(app->priority <= LAST);
		expect(app->selector != IEEE_8021QAZ_APP_SEL_DSCP || app->protocol < 64);
	}
}

void dcb_storm(long unused)
{
	open_port();
	run_storm(build_random_request, check_settings);
}
