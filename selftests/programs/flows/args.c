// SPDX-License-Identifier: GPL-2.0
/* The command line. */

#include <unistd.h>

#include "flows.h"

static const char usage[] =
"usage: flows [-t TIME] [-w TIME] [-i TIME] [-o FILE] [-c COUNTERS]...\n"
"             [-x COMMAND] GROUP...\n"
"  -t  how long to run (1s); a TIME ends in us, ms or s\n"
"  -w  the warm-up, which the summary leaves out (0)\n"
"  -o  write each flow's Mb/s for each interval as CSV; - is standard output\n"
"  -i  the interval (100ms)\n"
"  -c  NAMESPACE/NETDEV/NAME,...: add these counters of ethtool -S to the CSV\n"
"  -x  a shell command to run when all is connected, just before the clock starts\n"
"A GROUP is KEY=VALUE,... Data moves from \"from\" to \"to\", whatever \"op\" is.\n"
"  from=DEVICE/GID to=DEVICE/GID   a GID is an index, or an IP address to wait for\n"
"  op=send|write|read service=rc|uc|ud qps=1 name=NUMBER tos=0 mtu=4096\n"
"  size=64k (on UD, the MTU) depth=16 timeout=14 retry=7 reads=16 (max_rd_atomic)\n"
"  start=0 stop=THE-END\n"
"  rate=NONE     each QP's static rate in Mb/s: one of InfiniBand's, such as 2500\n"
"  busy=QPS      how many carry data; the rest are only connected\n"
"  messages=ANY  for each flow; the run ends early once all have delivered theirs\n"
"The exit status is 1 if a QP failed, and 2 for any other trouble.\n";

static uint64_t parse_time(const char *text)
{
	char *unit;
	double value = strtod(text, &unit);

	if (unit != text && value >= 0 && value < 1e9) {
		if (!strcmp(unit, "us"))
			return value * 1e3 + 0.5;
		if (!strcmp(unit, "ms"))
			return value * 1e6 + 0.5;
		if (!strcmp(unit, "s") || (!*unit && !value))
			return value * 1e9 + 0.5;
	}
	errx(EXIT_TROUBLE, "\"%s\" is not a time, such as 50us, 10ms or 1.5s", text);
}

static uint32_t parse_number(const char *key, const char *text, uint32_t least, uint32_t most)
{
	char *unit;
	double value = strtoul(text, &unit, 10);

	if (unit != text && (*unit == 'k' || *unit == 'm'))
		value *= *unit++ == 'k' ? 1 << 10 : 1 << 20;
	if (unit == text || *unit || value < least || value > most)
		errx(EXIT_TROUBLE, "%s is \"%s\"; it must be %u to %u", key, text, least, most);
	return value;
}

static int parse_word(const char *key, const char *text, const char *const words[3])
{
	for (int i = 0; i < 3; i++)
		if (!strcmp(text, words[i]))
			return i;
	errx(EXIT_TROUBLE, "%s is \"%s\"; it must be %s, %s or %s", key, text,
	     words[0], words[1], words[2]);
}

static void parse_end(struct end *end, char *text)
{
	const char *device = strsep(&text, "/");

	if (!text)
		errx(EXIT_TROUBLE, "\"%s\" is not DEVICE/GID", device);
	end_open(end, device, text);
}

static void parse_setting(struct group *group, const char *key, char *value)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	static const char *const operations[] = { "send", "write", "read" };
	static const char *const services[] = { "rc", "uc", "ud" };

	if (!value)
		errx(EXIT_TROUBLE, "\"%s\" is not KEY=VALUE", key);
	else if (!strcmp(key, "name"))
		group->name = value;
	else if (!strcmp(key, "from"))
		parse_end(&group->from, value);
	else if (!strcmp(key, "to"))
		parse_end(&group->to, value);
	else if (!strcmp(key, "op"))
		group->op = parse_word(key, value, operations);
	else if (!strcmp(key, "service"))
		group->service = types[parse_word(key, value, services)];
	else if (!strcmp(key, "qps"))
		group->qps = parse_number(key, value, 1, MAX_FLOWS);
	else if (!strcmp(key, "busy"))
		group->busy = parse_number(key, value, 1, MAX_FLOWS);
	else if (!strcmp(key, "messages"))
		group->messages = parse_number(key, value, 1, 1 << 30);
	else if (!strcmp(key, "tos"))
		group->tos = parse_number(key, value, 0, 255);
	else if (!strcmp(key, "rate"))
		group->rate = parse_number(key, value, 1, 1 << 30);
	else if (!strcmp(key, "mtu"))
		group->mtu = parse_number(key, value, 256, 4096);
	else if (!strcmp(key, "size"))
		group->size = parse_number(key, value, 1, 1 << 30);
	else if (!strcmp(key, "depth"))
		group->depth = parse_number(key, value, 1, 8192);
	else if (!strcmp(key, "timeout"))
		group->timeout = parse_number(key, value, 0, 31);
	else if (!strcmp(key, "retry"))
		group->retry = parse_number(key, value, 0, 7);
	else if (!strcmp(key, "reads"))
		group->reads = parse_number(key, value, 1, 255);
	else if (!strcmp(key, "start"))
		group->start = parse_time(value);
	else if (!strcmp(key, "stop"))
		group->stop = parse_time(value);
	else
		errx(EXIT_TROUBLE, "a group has no \"%s\"", key);
}

static void parse_group(struct group *group, char *text, uint64_t time)
{
	*group = (struct group) {
		.service = IBV_QPT_RC,
		.qps = 1,
		.mtu = 4096,
		.depth = 16,
		.timeout = 14,
		.retry = 7,
		.reads = 16,
		.stop = time,
	};
	while (text) {
		char *value = strsep(&text, ",");
		const char *key = strsep(&value, "=");

		parse_setting(group, key, value);
	}
	if (!group->size)
		group->size = group->service == IBV_QPT_UD ? group->mtu : 65536;
	if (!group->busy)
		group->busy = group->qps;
	if (group->stop > time)
		group->stop = time;

	if (!group->from.host || !group->to.host)
		errx(EXIT_TROUBLE, "a group needs \"from\" and \"to\"");
	if (group->busy > group->qps)
		errx(EXIT_TROUBLE, "busy must not be above qps");
	if (group->mtu & (group->mtu - 1))
		errx(EXIT_TROUBLE, "mtu must be a power of two");
	if (group->rate && mbps_to_ibv_rate(group->rate) == IBV_RATE_MAX)
		errx(EXIT_TROUBLE, "rate must be one of InfiniBand's, such as 2500 or 5000");
	if (group->start >= group->stop)
		errx(EXIT_TROUBLE, "a group must start before it stops");
	if (group->service == IBV_QPT_UC && group->op == OP_READ)
		errx(EXIT_TROUBLE, "UC cannot read");
	if (group->service == IBV_QPT_UD && (group->op != OP_SEND || group->size > group->mtu))
		errx(EXIT_TROUBLE, "UD can only send, and no more than the MTU");
}

void parse_args(struct run *run, int argc, char **argv)
{
	int option;

	run->time = NSEC_PER_SEC;
	run->interval = NSEC_PER_SEC / 10;
	while ((option = getopt(argc, argv, "t:w:i:o:c:x:h")) != -1) {
		switch (option) {
		case 't':
			run->time = parse_time(optarg);
			break;
		case 'w':
			run->warmup = parse_time(optarg);
			break;
		case 'i':
			run->interval = parse_time(optarg);
			break;
		case 'o':
			run->csv = strcmp(optarg, "-") ? or_die(fopen(optarg, "w"), optarg) :
							 stdout;
			break;
		case 'c':
			counters_add(optarg);
			break;
		case 'x':
			run->command = optarg;
			break;
		default:
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : EXIT_TROUBLE);
		}
	}
	if (optind == argc)
		errx(EXIT_TROUBLE, "no group of flows is given; see -h");
	if (run->warmup >= run->time || !run->interval)
		errx(EXIT_TROUBLE, "the time must be above the warm-up, and the interval above 0");

	run->nr_groups = argc - optind;
	run->groups = or_die(calloc(run->nr_groups, sizeof(*run->groups)), "calloc");
	for (int i = 0; i < run->nr_groups; i++) {
		parse_group(&run->groups[i], argv[optind + i], run->time);
		run->nr_flows += run->groups[i].qps;
		run->unfinished += run->groups[i].busy;
	}
	if (run->nr_flows > MAX_FLOWS)
		errx(EXIT_TROUBLE, "there can be at most %d flows", MAX_FLOWS);
}
