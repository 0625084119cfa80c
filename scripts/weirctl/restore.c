// SPDX-License-Identifier: GPL-2.0
/*
 * weirctl restore: applies all or none of a settings file, or of each netdev's part of
 * it.
 *
 * The stages are in settings/. source.c splits the file into words, and script.c parses
 * them into statements. plan.c works out each device's current and wanted state, check.c
 * validates the wanted state, and apply.c makes the changes or rolls them back.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "output.h"
#include "settings/parts.h"
#include "settings/plan.h"
#include "visible.h"

#define POLL_MS	100

static const char usage[] =
	"Usage: weirctl restore [ FILE | - ] [ check ] [ wait TIME ] [ partial ]\n"
	"\n"
	"Applies all of FILE, by default " SETTINGS_PATH ", or none of it. check only\n"
	"says what would be done. wait allows TIME, like 30s, for netdevs to appear.\n"
	"partial applies each netdev's lines as soon as it is there, even if others fail.\n"
	"\n"
	"The file has \"version 1\", and then these lines. # starts a comment.\n"
	"  link add PORT type swdcb netdev NETDEV [ mtu N ] [ address MAC ] [ down ]\n"
	"  link add RDMADEV type weir netdev NETDEV\n"
	"  { port | qos | cc } set dev DEV ...                   as for weirctl\n"
	"  dcb { pfc | ets | maxrate | buffer } set dev PORT ... as for dcb(8)\n"
	"  dcb app add dev PORT ...                              likewise\n"
	"A device with a \"link add\" has its defaults, but for what the file sets.\n";

static const char *action_of(const struct plan_dev *device)
{
	if (!device->exists)
		return "add";
	if (device->lower_is_down || !state_meets(device->kind, &device->before, &device->goal))
		return "change";
	return "keep";
}

static void print_plan(const struct plan *plan)
{
	for (struct plan_dev *device = plan->first; device; device = device->next) {
		record_open(device->name);
		json_string("type", kind_name(device->kind));
		json_string("action", action_of(device));
		text_word(action_of(device));
		record_close();
	}
}

/* Applies all of @script, or exits. */
static void restore_all(const struct script *script, bool check)
{
	struct host host;
	struct plan plan;

	host_open(&host);
	plan_make(&plan, &host, script);
	if (!check && !plan_apply(&plan, &host))
		exit(EXIT_REFUSED);
	print_plan(&plan);
	plan_free(&plan);
	host_close(&host);
}

/* Any error exits the process, so each part is applied in a child process. */
static bool restore_part(const struct script *part, bool check)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		restore_all(part, check);
		exit(EXIT_SUCCESS);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		err(EXIT_REFUSED, "cannot start a process");
	return !status;
}

/*
 * Applies the parts whose netdev exists, or with @any every part, and removes them from
 * @script. Returns false if any of them fails.
 */
static bool restore_parts(struct script *script, bool any, bool check)
{
	struct script part;
	bool done = true;

	while (parts_split_off(script, &part, any)) {
		done &= restore_part(&part, check);
		script_free(&part);
	}
	return done;
}

/* Calls parts_find() with a fresh list of the host's devices. */
static const struct statement *find_parts(struct script *script)
{
	const struct statement *waiting;
	struct host host;

	host_open(&host);
	waiting = parts_find(script, &host);
	host_close(&host);
	return waiting;
}

static void wait_for_netdev(const char *netdev)
{
	const struct timespec interval = { .tv_nsec = POLL_MS * 1000000 };
	static char announced[RDMA_NAME_SIZE];

	if (strcmp(netdev, announced))
		visible_warn("waiting for %s", netdev);
	snprintf(announced, sizeof(announced), "%s", netdev);
	nanosleep(&interval, NULL);
}

static void restore_whole(struct script *script, uint64_t deadline, bool check)
{
	const struct statement *waiting;

	while (now_us() < deadline && (waiting = find_parts(script)))
		wait_for_netdev(waiting->base);
	restore_all(script, check);
	records_end();
}

static bool restore_partial(struct script *script, uint64_t deadline, bool check)
{
	bool done = true;

	/* If SIGCHLD were inherited as ignored, waitpid() would have no status to return. */
	signal(SIGCHLD, SIG_DFL);
	output_stream();

	while (script->first) {
		bool late = now_us() >= deadline;

		find_parts(script);
		done &= restore_parts(script, late, check);
		if (script->first)
			wait_for_netdev(script->first->base);
	}
	return done;
}

static void restore_run(struct args *args)
{
	bool check = false, partial = false, done = true;
	const char *path = NULL;
	struct script script;
	uint32_t wait_ms = 0;
	uint64_t deadline;

	while (args_peek(args)) {
		if (args_match(args, "check"))
			check = true;
		else if (args_match(args, "partial"))
			partial = true;
		else if (args_match(args, "wait"))
			wait_ms = parse_value(&type_ms, args);
		else if (!args_match_path(args, &path))
			args_reject(args);
	}

	script_read(&script, path ?: SETTINGS_PATH);
	deadline = now_us() + (uint64_t)wait_ms * MSEC;
	if (partial)
		done = restore_partial(&script, deadline, check);
	else
		restore_whole(&script, deadline, check);
	script_free(&script);
	if (!done)
		exit(EXIT_REFUSED);
}

const struct object restore_object = {
	.name		= "restore",
	.summary	= "apply a file that save wrote, or only check it",
	.usage		= usage,
	.run		= restore_run,
};
