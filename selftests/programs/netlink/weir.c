// SPDX-License-Identifier: GPL-2.0
/* weir's generic netlink family. */
#include <linux/genetlink.h>

#include "cases.h"
#include "numbers.h"
#include "storm.h"
#include "uapi/weir.h"

#define NAME_SIZE	64
#define PROFILE_SIZE	32
#define MAX_RATE	4000000
#define MAX_PERIOD	131071

/* A parameter of the profile "mock", from programs/kmod/mock_cc.c */
#define PARAM		"unused"
#define PARAM_MIN	10
#define PARAM_MAX	20

/* These limits are not taken from the driver's list, or the test would share its mistakes. */
static const struct number table[] = {
	{ WEIR_A_PROFILE, 0, WEIR_PROFILE_CONNECTX },
	{ WEIR_A_SCALE, 1, 10000 },
	{ WEIR_A_SELECTIVE, 0, 1 },
	{ WEIR_A_RP_PRIOS, 0, 0xff },
	{ WEIR_A_NP_PRIOS, 0, 0xff },
	{ WEIR_A_RP_DCE_TCP_G, 0, 1023 },
	{ WEIR_A_RP_DCE_TCP_RTT, 1, MAX_PERIOD },
	{ WEIR_A_RP_INITIAL_ALPHA_VALUE, 1, 1024 },
	{ WEIR_A_RP_RATE_TO_SET_ON_FIRST_CNP, 0, MAX_RATE },
	{ WEIR_A_RP_GD, 10, 11 },
	{ WEIR_A_RP_MIN_DEC_FAC, 0, 100 },
	{ WEIR_A_RP_MIN_RATE, 0, MAX_RATE },
	{ WEIR_A_RP_MAX_RATE, 0, MAX_RATE },
	{ WEIR_A_RP_RATE_REDUCE_MONITOR_PERIOD, 0, ANY },
	{ WEIR_A_RP_CLAMP_TGT_RATE, 0, 1 },
	{ WEIR_A_RP_CLAMP_TGT_RATE_ATI, 0, 1 },
	{ WEIR_A_RP_TIME_RESET, 1, MAX_PERIOD },
	{ WEIR_A_RP_BYTE_RESET, 0, 1 << 20 },
	{ WEIR_A_RP_THRESHOLD, 0, 31 },
	{ WEIR_A_RP_AI_RATE, 0, 131071 },
	{ WEIR_A_RP_HAI_RATE, 0, MAX_RATE },
	{ WEIR_A_NP_MIN_TIME_BETWEEN_CNPS, 0, 4095 },
	{ WEIR_A_NP_CNP_DSCP, 0, 63 },
	{ WEIR_A_NP_CNP_PRIO, 0, 7 },
	{ WEIR_A_NP_CNP_PRIO_MODE, 0, 1 },
	{ WEIR_A_TRAFFIC_CLASS, 0, 255 },
	{ WEIR_A_SPRAY, 0, 1 },
	{}
};

static const struct nlmsghdr *settings;

static const char *device(void)
{
	return getenv("VERBS_DEV_A");
}

static void begin_named(u8 command, u16 flags)
{
	begin_generic(WEIR_GENL_NAME, command, flags);
	put_string(WEIR_A_DEVICE, device());
}

static void record_settings(void)
{
	begin_named(WEIR_CMD_CC_GET, 0);
	settings = query_reply();
	record_reply(settings);
}

static u32 get_setting(u16 type)
{
	return mnl_attr_get_u32(attr_of(settings, GENL_HDRLEN, type));
}

static void put_change(void)
{
	put_u32(WEIR_A_NP_CNP_DSCP, get_setting(WEIR_A_NP_CNP_DSCP) ^ 1);
}

static void begin_set(void)
{
	begin_named(WEIR_CMD_CC_SET, 0);
	put_change();
}

static const struct numbers numbers = {
	table, WEIR_A_DEVICE, WEIR_A_MAX, begin_set, get_setting, .string = WEIR_A_PROFILE_NAME
};

static void begin_nameless(u8 command)
{
	begin_generic(WEIR_GENL_NAME, command, 0);
	if (command == WEIR_CMD_CC_SET)
		put_change();
}

static void refuse_name(u8 command, const char *name, size_t len, int error)
{
	step("%zu bytes of \"%s\"", len, name);
	begin_nameless(command);
	expect_blamed(error, put_attr(WEIR_A_DEVICE, name, len));
}

void cc_bad_names(long command)
{
	size_t len = strlen(device());
	char name[NAME_SIZE + 1] = {};

	watch_state(record_settings);
	begin_nameless(command);
	expect_missing(WEIR_A_DEVICE);

	refuse_name(command, device(), 0, EINVAL);
	refuse_name(command, device(), len, EINVAL);
	refuse_name(command, "", 1, ENODEV);

	/* A prefix of the device's name, and then names that have it as their prefix */
	memcpy(name, device(), len - 1);
	refuse_name(command, name, len, ENODEV);
	memset(mempcpy(name, device(), len), 'x', NAME_SIZE - len);
	refuse_name(command, name, NAME_SIZE + 1, EINVAL);
	name[NAME_SIZE - 1] = '\0';
	refuse_name(command, name, NAME_SIZE, ENODEV);
}

void cc_bad_commands(long unused)
{
	static const u8 commands[] = { WEIR_CMD_UNSPEC, WEIR_CMD_PROFILE_GET + 1, 0xff };

	watch_state(record_settings);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		step("command %u", commands[i]);
		begin_named(commands[i], 0);
		put_change();
		expect_refused(EOPNOTSUPP, NULL);
	}

	step("SET as a dump");
	begin_named(WEIR_CMD_CC_SET, NLM_F_DUMP);
	put_change();
	expect_refused(EOPNOTSUPP, NULL);

	step("PROFILE_GET, not as a dump");
	begin_generic(WEIR_GENL_NAME, WEIR_CMD_PROFILE_GET, 0);
	expect_refused(EOPNOTSUPP, NULL);

	step("GET with a setting");
	begin_named(WEIR_CMD_CC_GET, 0);
	expect_blamed(EINVAL, put_u32(WEIR_A_SCALE, 2));

	step("a dump with a name, which would not filter it");
	begin_generic(WEIR_GENL_NAME, WEIR_CMD_CC_GET, NLM_F_DUMP);
	expect_dump_refused(put_string(WEIR_A_DEVICE, device()));
}

void cc_bad_numbers(long unused)
{
	watch_state(record_settings);
	refuse_numbers(&numbers);
}

void cc_limits(long unused)
{
	watch_state(record_settings);
	accept_limits(&numbers);
}

static void refuse_profile(const char *name, size_t len, int error)
{
	step("%zu bytes of \"%s\"", len, name);
	begin_set();
	expect_blamed(error, put_attr(WEIR_A_PROFILE_NAME, name, len));
}

void cc_bad_profiles(long unused)
{
	char name[PROFILE_SIZE + 1] = {};

	watch_state(record_settings);
	refuse_profile("paper", 0, EINVAL);
	refuse_profile("paper", strlen("paper"), EINVAL);
	refuse_profile("", 1, ENOENT);
	refuse_profile("pape", sizeof("pape"), ENOENT);
	refuse_profile("papers", sizeof("papers"), ENOENT);
	memset(name, 'x', PROFILE_SIZE);
	refuse_profile(name, PROFILE_SIZE + 1, EINVAL);
	refuse_profile(name + 1, PROFILE_SIZE, ENOENT);

	step("the reason for an unknown name");
	begin_set();
	put_string(WEIR_A_PROFILE_NAME, "none");
	expect_refused(ENOENT, "module may not be loaded");

	step("a name and a number, which agree");
	begin_set();
	put_u32(WEIR_A_PROFILE, WEIR_PROFILE_PAPER);
	expect_blamed(EINVAL, put_string(WEIR_A_PROFILE_NAME, "paper"));

	step("a setting of DCQCN's with another profile");
	begin_set();
	put_string(WEIR_A_PROFILE_NAME, "mock");
	expect_blamed(EINVAL, put_u32(WEIR_A_SCALE, 1));
}

/* Returns the offset of the value. */
static u32 put_param(const char *name, u32 value)
{
	u32 offset;

	nest_start(WEIR_A_PARAM);
	put_string(WEIR_A_PARAM_NAME, name);
	offset = put_u32(WEIR_A_PARAM_VALUE, value);
	nest_end();
	return offset;
}

/* The good parameter comes first, so that a refusal has something to leave undone. */
static void begin_mock(void)
{
	begin_set();
	put_string(WEIR_A_PROFILE_NAME, "mock");
	put_param(PARAM, PARAM_MIN);
}

static void begin_param(void)
{
	begin_mock();
	nest_start(WEIR_A_PARAM);
}

static u32 get_param(const char *name)
{
	const struct nlattr *nest;

	mnl_attr_for_each(nest, settings, GENL_HDRLEN)
		if (mnl_attr_get_type(nest) == WEIR_A_PARAM &&
		    !strcmp(mnl_attr_get_str(attr_in(nest, WEIR_A_PARAM_NAME)), name))
			return mnl_attr_get_u32(attr_in(nest, WEIR_A_PARAM_VALUE));
	fail("the device has no parameter %s", name);
}

/* The other cases need a profile that has all of the settings. */
static void return_to_dcqcn(void)
{
	begin_set();
	put_u32(WEIR_A_PROFILE, WEIR_PROFILE_AUTO);
	expect_changed();
}

static void refuse_malformed_params(void)
{
	static const u8 lengths[] = { 0, 3, 5, 8 };
	char name[PROFILE_SIZE + 1] = {};
	u32 offset;

	step("an empty nest, and one without a name or a value");
	begin_param();
	expect_missing(WEIR_A_PARAM_NAME);
	begin_param();
	put_u32(WEIR_A_PARAM_VALUE, PARAM_MIN);
	expect_missing(WEIR_A_PARAM_NAME);
	begin_param();
	put_string(WEIR_A_PARAM_NAME, PARAM);
	expect_missing(WEIR_A_PARAM_VALUE);

	step("a name without its end, and one that is too long");
	begin_param();
	expect_blamed(EINVAL, put_attr(WEIR_A_PARAM_NAME, PARAM, strlen(PARAM)));
	begin_param();
	expect_blamed(EINVAL, put_string(WEIR_A_PARAM_NAME, memset(name, 'x', PROFILE_SIZE)));

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		step("a value of %u bytes", lengths[i]);
		begin_param();
		put_string(WEIR_A_PARAM_NAME, PARAM);
		expect_blamed(EINVAL, put_attr(WEIR_A_PARAM_VALUE, NULL, lengths[i]));
	}

	for (u16 type = 0; type <= WEIR_A_PARAM_MAX + 1; type++) {
		if (type == WEIR_A_PARAM_NAME || type == WEIR_A_PARAM_VALUE)
			continue;
		step("attribute %u, which is read-only or unknown, in a nest that is not the last",
		     type);
		begin_param();
		offset = put_u32(type, PARAM_MIN);
		nest_end();
		put_param(PARAM, PARAM_MIN);
		expect_blamed(EINVAL, offset);
	}

	step("a nest whose attribute is longer than it");
	begin_mock();
	put_attr(WEIR_A_PARAM | NLA_F_NESTED, &(struct nlattr){ 8, WEIR_A_PARAM_VALUE },
		 NLA_HDRLEN);
	expect_refused(EINVAL, "leftover");
}

void cc_bad_params(long unused)
{
	watch_state(record_settings);
	refuse_malformed_params();

	step("a name that the profile lacks");
	begin_param();
	put_u32(WEIR_A_PARAM_VALUE, PARAM_MIN);
	expect_blamed(ENOENT, put_string(WEIR_A_PARAM_NAME, PARAM "x"));
	begin_set();
	put_param(PARAM, PARAM_MIN);
	expect_refused(ENOENT, "no parameter");

	step("values beyond the range");
	begin_mock();
	expect_blamed(ERANGE, put_param(PARAM, PARAM_MIN - 1));
	begin_mock();
	expect_blamed(ERANGE, put_param(PARAM, PARAM_MAX + 1));

	step("the limits, of which the later counts");
	begin_mock();
	expect_changed();
	expect_eq(get_param(PARAM), PARAM_MIN);
	begin_mock();
	put_param(PARAM, PARAM_MAX);
	expect_changed();
	expect_eq(get_param(PARAM), PARAM_MAX);
	return_to_dcqcn();
}

static void build_random_params(void)
{
	begin_set();
	if (random() % 2)
		put_string(WEIR_A_PROFILE_NAME, random() % 2 ? "mock" : "mock_acks");
	for (int i = random() % 3; i >= 0; i--)
		put_param(PARAM, PARAM_MIN - 1 + random() % (PARAM_MAX - PARAM_MIN + 3));
}

static void check_params(void)
{
	if (!strncmp(mnl_attr_get_str(attr_of(settings, GENL_HDRLEN, WEIR_A_PROFILE_NAME)),
		     "mock", strlen("mock")))
		expect(get_param(PARAM) >= PARAM_MIN && get_param(PARAM) <= PARAM_MAX);
}

void cc_param_storm(long unused)
{
	watch_state(record_settings);
	run_storm(build_random_params, check_params);
	return_to_dcqcn();
}

static void build_random_request(void)
{
	begin_set();
	for (int i = random() % 4; i >= 0; i--)
		put_random_number(&numbers);
}

static void check_settings(void)
{
	expect_within_limits(&numbers);
}

void cc_storm(long unused)
{
	watch_state(record_settings);
	run_storm(build_random_request, check_settings);
}
