// SPDX-License-Identifier: GPL-2.0
/* weirctl restore: apply all of a settings file, or none of it. */
#include <stdlib.h>

#include "output.h"
#include "settings/plan.h"

static const char usage[] =
	"Usage: weirctl restore [ FILE | - ] [ check ] [ wait TIME ]\n"
	"\n"
	"Applies all of FILE, by default " SETTINGS_PATH ", or none of it. check only\n"
	"says what would be done. wait allows TIME, like 30s, for netdevs to appear.\n"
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
	records_end();
}

static void restore_run(struct args *args)
{
	const char *path = NULL;
	struct script script;
	uint32_t wait_ms = 0;
	bool check = false;
	struct host host;
	struct plan plan;

	while (args_peek(args)) {
		if (args_match(args, "check"))
			check = true;
		else if (args_match(args, "wait"))
			wait_ms = parse_value(&type_ms, args);
		else if (!args_match_path(args, &path))
			args_reject(args);
	}

	script_read(&script, path ?: SETTINGS_PATH);
	host_open(&host);
	plan_wait(&host, &script, wait_ms);
	plan_make(&plan, &host, &script);
	if (!check && !plan_apply(&plan, &host))
		exit(EXIT_REFUSED);
	print_plan(&plan);

	plan_free(&plan);
	host_close(&host);
	script_free(&script);
}

const struct object restore_object = {
	.name		= "restore",
	.summary	= "apply a file that save wrote, or only check it",
	.usage		= usage,
	.run		= restore_run,
};
