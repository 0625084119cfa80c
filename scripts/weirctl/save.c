// SPDX-License-Identifier: GPL-2.0
/* weirctl save: this namespace's links and their settings, as a file for restore. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "array.h"
#include "output.h"
#include "settings/replace.h"
#include "settings/source.h"
#include "settings/write.h"
#include "visible.h"

static const char usage[] =
	"Usage: weirctl save [ FILE | - ]\n"
	"\n"
	"Prints this namespace's weir devices and swdcb ports, with each setting that is\n"
	"not the default, or replaces FILE with that. \"weirctl restore\" applies it, and\n"
	"so does weir.service at boot if FILE is " SETTINGS_PATH ".\n";

static const char header[] =
	"# weir devices and swdcb ports, for \"weirctl restore\". What is not set here has\n"
	"# its default. IP addresses, routes, VLANs and bridges are the network manager's.\n";

struct saved {
	enum kind kind;
	const char *name;
	const struct host_netdev *lower;
	char *lines;
};

struct saving {
	struct host host;
	struct saved *devices;
	size_t count;
};

static FILE *open_text(char **text, size_t *size)
{
	FILE *file = open_memstream(text, size);

	if (!file)
		errx(EXIT_REFUSED, "out of memory");
	return file;
}

static void close_text(FILE *file)
{
	if (ferror(file) || fclose(file))
		errx(EXIT_REFUSED, "out of memory");
}

static void save_device(struct saving *saving, enum kind kind, const char *name, uint32_t lower)
{
	struct saved saved = { kind, name, host_netdev_at(&saving->host, lower) };
	struct state state;
	size_t size;
	FILE *file;
	int ret;

	ret = state_read(&saving->host, kind, name, &state);
	if (ret == -EOPNOTSUPP && kind == KIND_NIC)
		return;
	if (ret)
		errx(EXIT_REFUSED, "%s: cannot read its settings: %s", name, strerror(-ret));
	if (kind == KIND_PORT && !saved.lower)
		visible_warn("warning: restore cannot add %s, which is on another namespace's netdev",
			     name);

	file = open_text(&saved.lines, &size);
	write_device(file, kind, name, saved.lower, &state);
	close_text(file);
	if (!size) {
		free(saved.lines);
		return;
	}
	saving->devices = array_grow(saving->devices, saving->count, sizeof(saved));
	saving->devices[saving->count++] = saved;
}

/* Sorts by kind and name, because a device's index depends on when it was created. */
static int compare_saved(const void *left, const void *right)
{
	const struct saved *a = left, *b = right;

	return (int)a->kind - (int)b->kind ?: strverscmp(a->name, b->name);
}

static void save_devices(struct saving *saving)
{
	const struct host *host = &saving->host;

	for (size_t i = 0; i < host->nr_netdevs; i++) {
		const struct host_netdev *netdev = &host->netdevs[i];

		if (netdev->is_port)
			save_device(saving, KIND_PORT, netdev->name, netdev->lower);
	}

	/* A weir device is saved only in the namespace that has its netdev. */
	for (size_t i = 0; i < host->rdma.count; i++) {
		const struct rdma_dev *dev = &host->rdma.dev[i];
		const struct host_netdev *netdev = host_netdev_at(host, dev->ifindex);

		if (!dev->is_weir || !netdev)
			continue;
		save_device(saving, KIND_WEIR, dev->name, netdev->ifindex);
		if (!netdev->is_port)
			save_device(saving, KIND_NIC, netdev->name, 0);
	}

	if (saving->count)
		qsort(saving->devices, saving->count, sizeof(*saving->devices), compare_saved);
}

static void write_file(FILE *file, const struct saving *saving)
{
	fprintf(file, "%sversion %d\n", header, SETTINGS_VERSION);
	for (size_t i = 0; i < saving->count; i++)
		fprintf(file, "\n%s", saving->devices[i].lines);
}

static void save_to(const char *path, const struct saving *saving)
{
	size_t size;
	char *text;
	FILE *file = open_text(&text, &size);

	write_file(file, saving);
	close_text(file);

	if (!strcmp(path, SETTINGS_PATH) && mkdir(SETTINGS_DIR, 0755) && errno != EEXIST)
		err(EXIT_REFUSED, SETTINGS_DIR);
	replace_file(path, text);
	free(text);
}

/* This overwrites the newlines in @saved->lines. */
static void print_json(struct saved *saved)
{
	char *rest = saved->lines, *line;

	record_open(saved->name);
	json_string("type", kind_name(saved->kind));
	if (saved->lower)
		json_string("netdev", saved->lower->name);
	json_number("version", SETTINGS_VERSION);
	json_open_array("lines");
	while ((line = strtok_r(rest, "\n", &rest)))
		json_string(NULL, line);
	json_close_array();
	record_close();
}

static void save_run(struct args *args)
{
	struct saving saving = {};
	const char *path = NULL;

	while (args_peek(args))
		if (!args_match_path(args, &path))
			args_reject(args);

	host_open(&saving.host);
	save_devices(&saving);
	if (path && strcmp(path, "-"))
		save_to(path, &saving);
	else if (!output_is_json())
		write_file(stdout, &saving);

	for (size_t i = 0; i < saving.count; i++) {
		if (output_is_json())
			print_json(&saving.devices[i]);
		free(saving.devices[i].lines);
	}
	records_end();
	free(saving.devices);
	host_close(&saving.host);
}

const struct object save_object = {
	.name		= "save",
	.summary	= "write the links and their settings to a file",
	.usage		= usage,
	.run		= save_run,
};
