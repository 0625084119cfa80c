// SPDX-License-Identifier: GPL-2.0
/* weirctl port: the settings of a swdcb port that DCB netlink cannot carry. */
#include <net/if.h>
#include <string.h>

#include "output.h"
#include "port.h"

static const char usage[] =
	"Usage: weirctl port show [ dev PORT ] [ prio LIST ]\n"
	"       weirctl port set dev PORT [ rate { RATE | none } ]\n"
	"               [ rx-rate { RATE | none } ] [ delay TIME ]\n"
	"               [ boundary { on | off } ] [ roce-rate { RATE | none } ]\n"
	"               [ headroom { SIZE | auto } ]\n"
	"               [ stall-timeout { TIME | off | auto } ]\n"
	"               [ shared-buffer { SIZE | off } ] [ reserve SIZE ]\n"
	"               [ prio LIST SETTING... ]...\n"
	"       weirctl port clear dev PORT\n"
	"\n"
	"SETTING := { xoff | xon | kmin | kmax } { SIZE | N% | auto } |\n"
	"           ecn { on | off } | pmax N% | alpha N |\n"
	"           watchdog { off | drop | forward | alert } |\n"
	"           detect TIME | restore TIME |\n"
	"           alarm-rate { N | off } | alarm-time { TIME | off }\n"
	"\n"
	"LIST is like 3 or 3,4 or 0-2 or all; RATE like 200mbit, 200Mb/s or 1.5g;\n"
	"TIME like 55us, 200ms or 1s; SIZE like 9000, 256k or 1MiB.\n"
	"N% of a threshold is of the priority's present buffer.\n"
	"alpha is like 2, 0.125 or 1/8. A namespace's ports have one shared buffer.\n"
	"clear starts the peaks again from the present use.\n";

static const char *const actions[] = {
	[SWDCB_ACTION_OFF]	= "off",
	[SWDCB_ACTION_DROP]	= "drop",
	[SWDCB_ACTION_FORWARD]	= "forward",
	[SWDCB_ACTION_ALERT]	= "alert",
	NULL
};

static const struct type type_action = { parse_name, print_name, .names = actions };

static uint32_t parse_stall(const struct type *type, struct args *args)
{
	uint32_t ms = parse_quantity(type, args);

	if (ms >= SWDCB_STALL_AUTO)
		args_fail(args, EXIT_USAGE, "stall-timeout must be 1ms to %ums, or off, or auto",
			  SWDCB_STALL_AUTO - 1);
	return ms;
}

static const struct type type_stall = {
	parse_stall, print_quantity, &in_ms, "off", .automatic = SWDCB_STALL_AUTO
};

const struct field port_fields[] = {
	{ SWDCB_A_RATE,		"rate",		"rate_kbps",	  &type_rate },
	{ SWDCB_A_RX_RATE,	"rx-rate",	"rx_rate_kbps",	  &type_rate },
	{ SWDCB_A_DELAY,	"delay",	"delay_us",	  &type_us },
	{ SWDCB_A_SPEED,	"speed",	"speed_kbps",	  &type_rate, FIELD_READ_ONLY },
	{ SWDCB_A_HEADROOM,	"headroom",	"headroom_bytes", &type_size_or_auto },
	{ SWDCB_A_BOUNDARY,	"boundary",	"boundary",	  &type_switch },
	{ SWDCB_A_ROCE_RATE,	"roce-rate",	"roce_rate_kbps", &type_rate },

	{ SWDCB_A_STALL_TIMEOUT, "stall-timeout", "stall_timeout_ms", &type_stall, FIELD_NEW_LINE },
	{ SWDCB_A_SHARED_BUFFER, "shared-buffer", "shared_buffer_bytes", &type_size_or_off },
	{ SWDCB_A_RESERVE,	"reserve",	"reserve_bytes",     &type_size },
	{ SWDCB_A_SHARED_USED,	"shared-used",	"shared_used_bytes", &type_size, FIELD_READ_ONLY },
	{ SWDCB_A_SHARED_PEAK,	"shared-peak",	"shared_peak_bytes", &type_size, FIELD_READ_ONLY },
	{}
};

const struct field port_prio_fields[] = {
	{ SWDCB_A_PRIO_INDEX,	   "prio",	 "prio",	  &type_number, FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_PFC,	   "pfc",	 "pfc",		  &type_switch, FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_BUFFER,	   "buffer",	 "buffer_bytes",  &type_size, FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_XOFF,	   "xoff",	 "xoff_bytes",	  &type_threshold },
	{ SWDCB_A_PRIO_XON,	   "xon",	 "xon_bytes",	  &type_threshold },
	{ SWDCB_A_PRIO_ALPHA,	   "alpha",	 "alpha",	  &type_multiple },
	{ SWDCB_A_PRIO_QUEUED,	   "queued",	 "queued_bytes",  &type_size, FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_HELD,	   "held",	 "held_bytes",	  &type_size, FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_QUEUED_PEAK, "queued-peak", "queued_peak_bytes", &type_size,
	  FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_HELD_PEAK,  "held-peak",	 "held_peak_bytes", &type_size, FIELD_READ_ONLY },
	{ SWDCB_A_PRIO_ECN,	   "ecn",	 "ecn",		  &type_switch, FIELD_NEW_LINE },
	{ SWDCB_A_PRIO_KMIN,	   "kmin",	 "kmin_bytes",	  &type_threshold },
	{ SWDCB_A_PRIO_KMAX,	   "kmax",	 "kmax_bytes",	  &type_threshold },
	{ SWDCB_A_PRIO_PMAX_PPM,   "pmax",	 "pmax_percent",  &type_percent },
	{ SWDCB_A_PRIO_WATCHDOG,   "watchdog",	 "watchdog",	  &type_action, FIELD_NEW_LINE },
	{ SWDCB_A_PRIO_DETECT,	   "detect",	 "detect_ms",	  &type_ms },
	{ SWDCB_A_PRIO_RESTORE,	   "restore",	 "restore_ms",	  &type_ms },
	{ SWDCB_A_PRIO_ALARM_RATE, "alarm-rate", "alarm_rate",	  &type_number_or_off },
	{ SWDCB_A_PRIO_ALARM_TIME, "alarm-time", "alarm_time_ms", &type_ms_or_off },
	{}
};

static const struct {
	uint32_t bit;
	const char *name;
} states[] = {
	{ SWDCB_STATE_PAUSED,	"paused" },
	{ SWDCB_STATE_PAUSING,	"pausing" },
	{ SWDCB_STATE_STORM,	"storm" },
	{ SWDCB_STATE_STUCK,	"stuck" },
};

void port_get(struct genl *genl, const char *dev, nl_handler *handler, void *data)
{
	struct nlmsghdr *nlh = genl_request(genl, SWDCB_CMD_GET, dev ? 0 : NLM_F_DUMP);

	if (dev)
		mnl_attr_put_u32(nlh, SWDCB_A_IFINDEX, ifindex_of(dev));
	nl_must_talk(&genl->nl, dev ?: "ports", handler, data);
}

/* Returns the priority that @attr describes, or -1 if it is another attribute. */
static int parse_prio_nest(const struct nlattr *attr, const struct nlattr **attrs)
{
	uint32_t prio;

	if (mnl_attr_get_type(attr) != SWDCB_A_PRIO)
		return -1;

	attrs_of_nest(attr, attrs, SWDCB_A_PRIO_MAX);
	prio = attr_u32(attrs[SWDCB_A_PRIO_INDEX]);
	if (prio >= NR_PRIOS)
		malformed_reply();
	return prio;
}

static void print_state(uint32_t state)
{
	if (state)
		text_new_line(2);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		if (state & states[i].bit)
			text_word(states[i].name);
		json_bool(states[i].name, state & states[i].bit);
	}
}

static void print_prios(const struct nlmsghdr *nlh, uint32_t prios, bool with_alpha)
{
	const struct nlattr *attrs[SWDCB_A_PRIO_MAX + 1], *attr;

	json_open_array("prios");
	mnl_attr_for_each(attr, nlh, GENL_HDRLEN) {
		int prio = parse_prio_nest(attr, attrs);

		if (prio < 0 || !(prios & BIT(prio)))
			continue;
		if (!with_alpha)
			attrs[SWDCB_A_PRIO_ALPHA] = NULL;
		json_open_object(NULL);
		text_new_line(1);
		fields_print(port_prio_fields, attrs);
		print_state(attr_u32(attrs[SWDCB_A_PRIO_STATE]));
		json_close_object();
	}
	json_close_array();
}

static void print_port(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[SWDCB_A_MAX + 1];
	const uint32_t *prios = data;
	bool in_full;

	genl_parse(nlh, attrs, SWDCB_A_MAX);

	/* The text leaves out the settings that have no effect without a shared buffer. */
	in_full = output_is_json() ||
		  (attrs[SWDCB_A_SHARED_BUFFER] && attr_u32(attrs[SWDCB_A_SHARED_BUFFER]));
	if (!in_full)
		attrs[SWDCB_A_RESERVE] = NULL;

	record_open(attr_string(attrs[SWDCB_A_IFNAME]));
	json_number("ifindex", attr_u32(attrs[SWDCB_A_IFINDEX]));
	fields_print(port_fields, attrs);
	print_prios(nlh, *prios, in_full);
	record_close();
}

static void port_show(struct args *args)
{
	uint32_t prios = ALL_PRIOS;
	const char *dev = NULL;
	struct genl genl;

	while (args_peek(args)) {
		if (args_match(args, "prio"))
			prios = parse_value(&type_prios, args);
		else if (!args_match_dev(args, &dev, IF_NAMESIZE))
			args_reject(args);
	}

	genl_open(&genl, &swdcb_family);
	port_get(&genl, dev, print_port, &prios);
	records_end();
	genl_close(&genl);
}

static bool is_percentage(char *const *words)
{
	return words[0] && (strchr(words[0], '%') || (words[1] && !strcmp(words[1], "%")));
}

static struct change parse_change(const struct field *field, struct args *args)
{
	struct change change = { .wanted = true, .line = args->line };

	change.percent = field->type == &type_threshold && is_percentage(args->next);
	change.value = parse_value(change.percent ? &type_percent : field->type, args);
	if (change.percent && !change.value)
		args_invalid(args, "must be above 0, or auto");
	return change;
}

static bool match_port_change(struct args *args, struct port_changes *changes)
{
	const struct field *field = field_match(port_fields, args);

	if (field)
		changes->port[field->attr] = parse_change(field, args);
	return field;
}

static bool match_prio_change(struct args *args, uint32_t prios, struct port_changes *changes)
{
	const struct field *field = field_match(port_prio_fields, args);
	struct change change;

	if (!field)
		return false;
	if (!prios)
		args_fail(args, EXIT_USAGE, "\"%s\" must come after \"prio LIST\"", field->keyword);

	change = parse_change(field, args);
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		if (prios & BIT(prio))
			changes->prio[prio][field->attr] = change;
	return true;
}

const char *port_parse(struct args *args, struct port_changes *changes)
{
	bool any = false, bare_prio = false;
	const char *dev = NULL;
	uint32_t prios = 0;

	while (args_peek(args)) {
		if (args_match(args, "prio")) {
			if (bare_prio)
				break;
			prios = parse_value(&type_prios, args);
			bare_prio = true;
		} else if (match_prio_change(args, prios, changes)) {
			any = true;
			bare_prio = false;
		} else if (match_port_change(args, changes)) {
			any = true;
		} else if (!args_match_dev(args, &dev, IF_NAMESIZE)) {
			args_reject(args);
		}
	}

	if (bare_prio)
		args_missing(args, "a setting for \"prio\"");
	if (!dev)
		args_missing(args, "\"dev\"");
	if (!any)
		args_missing(args, "a setting");
	return dev;
}

static void store_fields(const struct field *fields, const struct nlattr *const *attrs,
			 struct change *changes)
{
	for (const struct field *field = fields; field->type; field++) {
		if (!attrs[field->attr])
			continue;
		changes[field->attr].wanted = !(field->flags & FIELD_READ_ONLY);
		changes[field->attr].value = attr_u32(attrs[field->attr]);
	}
}

static void store_prio(const struct nlattr *const *attrs, struct change *shown)
{
	store_fields(port_prio_fields, attrs, shown);

	/* swdcb 1.0.0 has only whole percentages, and is still loaded when an upgrade saves. */
	if (!attrs[SWDCB_A_PRIO_PMAX_PPM])
		shown[SWDCB_A_PRIO_PMAX_PPM] = (struct change){
			.wanted = true,
			.value = attr_u32(attrs[SWDCB_A_PRIO_PMAX]) * PERCENT,
		};
}

static void store_port(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *port[SWDCB_A_MAX + 1], *attrs[SWDCB_A_PRIO_MAX + 1], *attr;
	struct port_changes *shown = data;

	genl_parse(nlh, port, SWDCB_A_MAX);
	store_fields(port_fields, port, shown->port);
	/* swdcb 1.0.0 does not send SWDCB_A_DERIVED, and always derives the headroom. */
	shown->fixed_headroom = port[SWDCB_A_DERIVED] &&
				!(attr_u32(port[SWDCB_A_DERIVED]) & BIT(SWDCB_A_HEADROOM));
	mnl_attr_for_each(attr, nlh, GENL_HDRLEN) {
		int prio = parse_prio_nest(attr, attrs);

		if (prio < 0)
			continue;
		store_prio(attrs, shown->prio[prio]);
		shown->has_derived = attrs[SWDCB_A_PRIO_DERIVED];
		if (shown->has_derived)
			shown->derived[prio] = attr_u32(attrs[SWDCB_A_PRIO_DERIVED]);
	}
}

int port_read(struct genl *genl, uint32_t ifindex, struct port_changes *shown)
{
	*shown = (struct port_changes){};
	mnl_attr_put_u32(genl_request(genl, SWDCB_CMD_GET, 0), SWDCB_A_IFINDEX, ifindex);
	return nl_talk(&genl->nl, store_port, shown);
}

void port_resolve_percentages(struct port_changes *changes, const uint32_t buffers[NR_PRIOS])
{
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++) {
		for (uint16_t attr = 0; attr <= SWDCB_A_PRIO_MAX; attr++) {
			struct change *change = &changes->prio[prio][attr];

			/*
			 * A percentage of a small buffer must not round to 0, which means
			 * "auto".
			 */
			if (change->percent)
				change->value = (uint64_t)buffers[prio] * change->value /
						(100 * PERCENT) ?: 1;
			change->percent = false;
		}
	}
}

static void put_changes(struct nlmsghdr *nlh, const struct change *changes, uint16_t max)
{
	for (uint16_t attr = 0; attr <= max; attr++)
		if (changes[attr].wanted)
			mnl_attr_put_u32(nlh, attr, changes[attr].value);
}

/* The field table, the port's or a priority's, of the attribute that the kernel refused */
static const struct field *fields_of_bad_attr(const struct nl *nl)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, &nl->request, GENL_HDRLEN)
		if (attr == nl->extack.bad_attr)
			return port_fields;
	return port_prio_fields;
}

int port_send(struct genl *genl, uint32_t ifindex, const struct port_changes *changes,
	      char why[REASON_SIZE])
{
	struct nlmsghdr *nlh = genl_request(genl, SWDCB_CMD_SET, 0);
	int ret;

	mnl_attr_put_u32(nlh, SWDCB_A_IFINDEX, ifindex);
	put_changes(nlh, changes->port, SWDCB_A_MAX);
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++) {
		struct nlattr *nest = mnl_attr_nest_start(nlh, SWDCB_A_PRIO);

		mnl_attr_put_u32(nlh, SWDCB_A_PRIO_INDEX, prio);
		put_changes(nlh, changes->prio[prio], SWDCB_A_PRIO_MAX);
		mnl_attr_nest_end(nlh, nest);
	}

	ret = nl_talk(&genl->nl, NULL, NULL);
	if (ret)
		fields_explain(fields_of_bad_attr(&genl->nl), &genl->nl, ret, why);
	return ret;
}

static void port_set(struct args *args)
{
	struct port_changes changes = {}, shown = {};
	const char *dev = port_parse(args, &changes);
	uint32_t buffers[NR_PRIOS];
	char why[REASON_SIZE];
	struct genl genl;

	genl_open(&genl, &swdcb_family);
	port_get(&genl, dev, store_port, &shown);
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		buffers[prio] = shown.prio[prio][SWDCB_A_PRIO_BUFFER].value;
	port_resolve_percentages(&changes, buffers);

	if (port_send(&genl, ifindex_of(dev), &changes, why))
		errx(EXIT_REFUSED, "%s: %s", dev, why);
	genl_close(&genl);
}

static void port_clear(struct args *args)
{
	const char *dev = NULL;
	struct nlmsghdr *nlh;
	struct genl genl;

	while (args_peek(args))
		if (!args_match_dev(args, &dev, IF_NAMESIZE))
			args_reject(args);
	if (!dev)
		args_missing(args, "\"dev\"");

	genl_open(&genl, &swdcb_family);
	nlh = genl_request(&genl, SWDCB_CMD_SET, 0);
	mnl_attr_put_u32(nlh, SWDCB_A_IFINDEX, ifindex_of(dev));
	mnl_attr_put(nlh, SWDCB_A_CLEAR_PEAKS, 0, "");
	nl_must_talk(&genl.nl, dev, NULL, NULL);
	genl_close(&genl);
}

const struct object port_object = {
	.name		= "port",
	.summary	= "a swdcb port's rates, thresholds, watchdog and alarms",
	.usage		= usage,
	.show		= port_show,
	.set		= port_set,
	.clear		= port_clear,
};
