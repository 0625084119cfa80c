// SPDX-License-Identifier: GPL-2.0
/* The command line. */

#include <unistd.h>

#include "flows.h"

static const char usage[] =
"usage: flows [OPTION]... GROUP...\n"
"  -f  a file of more groups, one on each line\n"
"  -t  how long to run (1s); a TIME ends in us, ms or s\n"
"  -w  the warm-up, which the summary leaves out (0)\n"
"  -o  write each flow's Mb/s for each interval as CSV; - is standard output\n"
"  -i  the interval (100ms)\n"
"  -n  double the interval whenever the time so far is this many intervals\n"
"  -c  NAMESPACE/NETDEV/NAME,...: add these counters of ethtool -S to the CSV\n"
"  -d  NAMESPACE/DEVICE: add its CNPs and retransmissions to the CSV\n"
"  -q  write the time and the round trip of those devices' busy QPs to this file\n"
"  -r  write the start, the end and the status of each transfer to this file\n"
"  -x  a shell command to run when all is connected, just before the clock starts\n"
"  -s  then print \"ready\", and read the start from standard input, in nanoseconds of\n"
"      CLOCK_MONOTONIC. The run does not end early while that input is open\n"
"A GROUP is KEY=VALUE,... Data moves from \"from\" to \"to\", whatever \"op\" is.\n"
"  from=END to=END   an END is [NAMESPACE/]DEVICE/GID. A GID is an index, or an IP\n"
"                    address to wait for\n"
"  op=send|write|read service=rc|uc|ud qps=1 name=NUMBER tos=0 mtu=4096\n"
"  size=64k (on UD, the MTU) depth=16 timeout=14 retry=7 reads=16 (max_rd_atomic)\n"
"  start=0 stop=THE-END\n"
"  rate=NONE     each QP's static rate in Mb/s: one of InfiniBand's, such as 2500\n"
"  busy=QPS      how many carry data; the rest are only connected\n"
"  messages=ANY  for each flow; the run ends early once all have delivered theirs\n"
"  bytes=NUMBER  makes the group a transfer: one RC flow of that length, on new QPs\n"
"  after=N[+N]   a transfer waits for these earlier ones, which are numbered from 1\n"
"  via=N         it uses the QPs of that transfer, which it must wait for\n"
"The exit status is 1 if a QP failed, and 2 for any other trouble.\n";

static uint64_t parse_time(const char *text)
{
	char *unit;
	double value = strtod(text, &unit);

	if (unit != text && value >= 0 && value < 1e15) {
		if (!strcmp(unit, "ns"))
			return value + 0.5;
		if (!strcmp(unit, "us"))
			return value * 1e3 + 0.5;
		if (!strcmp(unit, "ms"))
			return value * 1e6 + 0.5;
		if (!strcmp(unit, "s") || (!*unit && !value))
			return value * 1e9 + 0.5;
	}
	errx(EXIT_TROUBLE, "\"%s\" is not a time, such as 50us, 10ms or 1.5s", text);
}

static uint64_t parse_number(const char *key, const char *text, uint64_t least, uint64_t most)
{
	char *unit;
	double value = strtoul(text, &unit, 10);

	if (unit != text && (*unit == 'k' || *unit == 'm'))
		value *= *unit++ == 'k' ? 1 << 10 : 1 << 20;
	if (unit == text || *unit || value < least || value > most)
		errx(EXIT_TROUBLE, "%s is \"%s\"; it must be %ju to %ju", key, text,
		     (uintmax_t)least, (uintmax_t)most);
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
	const char *namespace = NULL, *device = strsep(&text, "/");

	if (!text)
		errx(EXIT_TROUBLE, "\"%s\" is not DEVICE/GID", device);
	if (strchr(text, '/')) {
		namespace = device;
		device = strsep(&text, "/");
	}
	end_open(end, host_open(namespace, device), text);
}

static void parse_after(struct group *group, char *text)
{
	for (int i = 0; text; i++) {
		if (i == MAX_AFTER)
			errx(EXIT_TROUBLE, "after takes at most %d numbers", MAX_AFTER);
		group->after[i] = parse_number("after", strsep(&text, "+"), 1, INT32_MAX);
	}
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
	else if (!strcmp(key, "bytes"))
		group->bytes = parse_number(key, value, 1, 1ULL << 40);
	else if (!strcmp(key, "after"))
		parse_after(group, value);
	else if (!strcmp(key, "via"))
		group->via = parse_number(key, value, 1, INT32_MAX);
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
	if (group->start >= group->stop && !group->bytes)
		errx(EXIT_TROUBLE, "a group must start before it stops");
	if (group->service == IBV_QPT_UC && group->op == OP_READ)
		errx(EXIT_TROUBLE, "UC cannot read");
	if (group->service == IBV_QPT_UD && (group->op != OP_SEND || group->size > group->mtu))
		errx(EXIT_TROUBLE, "UD can only send, and no more than the MTU");
}

static void append(struct group **groups, int *count, const struct group *group)
{
	*groups = or_die(reallocarray(*groups, *count + 1, sizeof(*group)), "reallocarray");
	(*groups)[(*count)++] = *group;
}

static void add_transfer(struct run *run, struct group *group)
{
	uint64_t messages = (group->bytes + group->size - 1) / group->size;

	if (group->service != IBV_QPT_RC || group->qps != 1 || group->messages)
		errx(EXIT_TROUBLE, "a transfer is one RC flow, and takes no \"messages\"");
	if (messages > UINT32_MAX)
		errx(EXIT_TROUBLE, "a transfer has too many messages");
	for (int i = 0; i < MAX_AFTER; i++)
		if (group->after[i] > (uint32_t)run->nr_transfers)
			errx(EXIT_TROUBLE, "a transfer can wait only for earlier ones");
	if (group->via && group->via != group->after[0])
		errx(EXIT_TROUBLE, "via must be the first number of after");

	group->messages = messages;
	group->size = earlier(group->size, group->bytes);
	group->depth = earlier(group->depth, messages);
	append(&run->transfers, &run->nr_transfers, group);
}

static void add_group(struct run *run, char *text)
{
	struct group group;

	parse_group(&group, text, run->time);
	if (group.bytes) {
		add_transfer(run, &group);
		return;
	}
	if (group.after[0] || group.via)
		errx(EXIT_TROUBLE, "after and via need bytes");
	run->nr_flows += group.qps;
	run->unfinished += group.busy;
	append(&run->groups, &run->nr_groups, &group);
}

static void read_groups(struct run *run, const char *path)
{
	FILE *file = or_die(fopen(path, "r"), path);
	char *word;

	/* A group points into its text, so that is never freed. */
	while (fscanf(file, "%ms", &word) == 1)
		add_group(run, word);
	if (ferror(file))
		err(EXIT_TROUBLE, "%s", path);
	fclose(file);
}

static FILE *open_output(const char *path)
{
	return strcmp(path, "-") ? or_die(fopen(path, "w"), path) : stdout;
}

void parse_args(struct run *run, int argc, char **argv)
{
	const char *file = NULL;
	int option;

	run->time = NSEC_PER_SEC;
	run->interval = NSEC_PER_SEC / 10;
	while ((option = getopt(argc, argv, "f:t:w:i:n:o:c:d:q:r:x:sh")) != -1) {
		switch (option) {
		case 'f':
			file = optarg;
			break;
		case 't':
			run->time = parse_time(optarg);
			break;
		case 'w':
			run->warmup = parse_time(optarg);
			break;
		case 'i':
			run->interval = parse_time(optarg);
			break;
		case 'n':
			run->samples = parse_number("-n", optarg, 2, UINT32_MAX);
			break;
		case 'o':
			run->csv = open_output(optarg);
			break;
		case 'q':
			run->round_trips = open_output(optarg);
			break;
		case 'r':
			run->completions = open_output(optarg);
			break;
		case 'd':
			devices_add(optarg);
			break;
		case 's':
			run->controlled = true;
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
	if (optind == argc && !file)
		errx(EXIT_TROUBLE, "no group of flows is given; see -h");
	if (run->warmup >= run->time || !run->interval)
		errx(EXIT_TROUBLE, "the time must be above the warm-up, and the interval above 0");

	for (int i = optind; i < argc; i++)
		add_group(run, argv[i]);
	if (file)
		read_groups(run, file);
	if (run->nr_flows > MAX_FLOWS)
		errx(EXIT_TROUBLE, "there can be at most %d flows", MAX_FLOWS);
}
