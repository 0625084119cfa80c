// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel has no transaction across devices. So each is walked from what it
 * has to its goal, and after a refusal, the same steps walk all of them back.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "apps.h"
#include "defaults.h"
#include "plan.h"
#include "qos.h"
#include "visible.h"

/* The walk of one device */
struct walk {
	struct host *host;
	struct plan_dev *device;
	struct state now;
	const struct state *to;
	enum verb verb;		/* of the line that is to blame for a refusal */
	char why[REASON_SIZE];
};

static int route_result(struct walk *walk, const char *what, int ret)
{
	if (ret)
		snprintf(walk->why, REASON_SIZE, "cannot %s: %s", what,
			 nl_strerror(&walk->host->route, ret));
	return ret;
}

static int set_struct(struct walk *walk, enum group group, uint16_t type, const void *data,
		      size_t size)
{
	const char *name = walk->device->name;

	if (tables_equal(group, &walk->now, walk->to))
		return 0;
	walk->verb = (enum verb)group;
	return route_result(walk, "set it",
			    dcb_set_struct(&walk->host->route, name, type, data, size));
}

static int set_qos(struct walk *walk)
{
	walk->verb = VERB_QOS;
	return qos_walk_to(&walk->host->route, walk->device->name, &walk->to->qos, walk->why);
}

/* Linux 6.1 skips an entry for a PCP, and reports success. */
static int verify_apps(struct walk *walk)
{
	struct dcb_extras extras;
	int ret = dcb_get_extras(&walk->host->route, walk->device->name, &extras);

	return ret ?: extras.apps.count == walk->to->dcb.apps.count ? 0 : -EOPNOTSUPP;
}

/* The table may be full, so the surplus goes first. */
static int set_apps_and_qos(struct walk *walk)
{
	const char *name = walk->device->name;
	struct nl *nl = &walk->host->route;
	struct dcb_apps surplus, missing;
	int ret;

	apps_compare(&walk->now.dcb.apps, &walk->to->dcb.apps, &surplus, &missing);
	walk->verb = VERB_APP;
	ret = route_result(walk, "delete an APP entry", dcb_del_apps(nl, name, &surplus)) ?:
	      set_qos(walk);
	if (ret)
		return ret;
	walk->verb = VERB_APP;
	return route_result(walk, "add an APP entry",
			    dcb_add_apps(nl, name, &missing) ?: verify_apps(walk));
}

static int set_classes(struct walk *walk)
{
	const struct ieee_ets *ets = &walk->to->dcb.ets;
	struct ieee_maxrate maxrate = walk->to->dcb.maxrate;
	uint32_t unit = maxrate_unit();

	for (unsigned int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++)
		maxrate.tc_maxrate[tc] *= unit;
	return set_struct(walk, GROUP_ETS, DCB_ATTR_IEEE_ETS, ets, sizeof(*ets)) ?:
	       set_struct(walk, GROUP_MAXRATE, DCB_ATTR_IEEE_MAXRATE, &maxrate, sizeof(maxrate));
}

static int set_port(struct walk *walk, const struct port_changes *changes)
{
	uint32_t ifindex = if_nametoindex(walk->device->name);

	walk->verb = VERB_PORT;
	return port_send(&walk->host->swdcb, ifindex, changes, walk->why);
}

/* The old thresholds may not fit the new buffers, nor the new the old. Auto fits any. */
static int set_buffers(struct walk *walk)
{
	const struct dcbnl_buffer *buffer = &walk->to->dcb.buffer;
	struct port_changes all_auto = {};

	if (tables_equal(GROUP_BUFFER, &walk->now, walk->to))
		return 0;

	for (const struct field *field = port_prio_fields; field->type; field++)
		for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
			all_auto.prio[prio][field->attr].wanted = field->type == &type_threshold;
	return set_port(walk, &all_auto) ?:
	       set_struct(walk, GROUP_BUFFER, DCB_ATTR_DCB_BUFFER, buffer, sizeof(*buffer));
}

static int set_link(struct walk *walk)
{
	walk->verb = VERB_LINK;
	return route_result(walk, "set the link",
			    host_set_link(walk->host, walk->device->name, &walk->now.link,
					  &walk->to->link));
}

static int set_lower(struct walk *walk, bool up)
{
	const struct link_state from = { .up = !up }, to = { .up = up };

	if (!walk->device->lower_is_down)
		return 0;
	walk->verb = VERB_LINK;
	return route_result(walk, "set the netdev below it",
			    host_set_link(walk->host, walk->device->netdev, &from, &to));
}

static int set_cc(struct walk *walk)
{
	walk->verb = VERB_CC;
	return cc_send(&walk->host->weir, walk->device->name, &walk->to->cc, walk->why);
}

static int look(struct walk *walk)
{
	int ret = state_read(walk->host, walk->device->kind, walk->device->name, &walk->now);

	if (ret)
		snprintf(walk->why, REASON_SIZE, "cannot read its settings: %s", strerror(-ret));
	return ret;
}

/* A port comes up last, so that it carries nothing by the wrong settings. */
static int walk_to(struct walk *walk, const struct state *to)
{
	walk->to = to;
	switch (walk->device->kind) {
	case KIND_PORT:
		return look(walk) ?: set_apps_and_qos(walk) ?: set_classes(walk) ?:
		       set_buffers(walk) ?: set_port(walk, &to->port) ?: set_link(walk);
	case KIND_NIC:
		return set_qos(walk);
	default:
		return look(walk) ?: set_cc(walk);
	}
}

static const char *weir_refusal(int error)
{
	if (error == -EINVAL)
		return "it needs Ethernet, rdma_weir installed and rdma_rxe unloaded; see dmesg";
	return error == -ENFILE ? "the name is taken" : strerror(-error);
}

static int add_link(struct walk *walk)
{
	const struct plan_dev *device = walk->device;
	const char *why;
	int ret;

	if (device->kind == KIND_PORT) {
		ret = host_add_port(walk->host, device->name, if_nametoindex(device->netdev));
		why = ret == -EOPNOTSUPP ? "swdcb is not installed, or cannot be loaded" :
					   nl_strerror(&walk->host->route, ret);
	} else {
		ret = rdma_link_add(device->name, device->netdev);
		why = weir_refusal(ret);
	}
	snprintf(walk->why, REASON_SIZE, "cannot add it: %s", why);
	return ret;
}

static int del_link(struct walk *walk)
{
	const struct plan_dev *device = walk->device;
	const struct rdma_dev *rdma = rdma_devs_find(&walk->host->rdma, device->name);
	int ret;

	if (device->kind == KIND_PORT)
		return route_result(walk, "delete it", host_del_port(walk->host, device->name));

	ret = rdma ? rdma_link_del(rdma->index) : -ENODEV;
	snprintf(walk->why, REASON_SIZE, "cannot delete it: %s", strerror(-ret));
	return ret;
}

static bool apply_device(struct host *host, struct plan_dev *device)
{
	struct walk walk = { host, device, .verb = VERB_LINK };
	int ret = 0;

	device->touched = device->exists;
	if (!device->exists) {
		ret = add_link(&walk);
		device->touched = !ret;
		host_look(host);
	}

	ret = ret ?: walk_to(&walk, &device->goal) ?: set_lower(&walk, true);
	if (ret)
		visible_warn("%s:%u: %s: %s", device->file,
			     device->lines[walk.verb] ?: device->first_line,
			     device->name, walk.why);
	return !ret;
}

static void undo_device(struct host *host, struct plan_dev *device)
{
	const struct host_netdev *lower = host_netdev_named(host, device->netdev);
	struct walk walk = { host, device };
	int ret;

	ret = device->exists ? walk_to(&walk, &device->before) : del_link(&walk);
	/* Whoever may change nothing is refused on the way back too. */
	if (ret && device->exists && !look(&walk) &&
	    state_meets(device->kind, &walk.now, &device->before))
		ret = 0;
	if (lower && lower->link.up)
		ret = set_lower(&walk, false) ?: ret;
	if (ret)
		visible_warn("%s could not be put back as it was: %s", device->name, walk.why);
}

static bool apply_all(const struct plan *plan, struct host *host)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		for (struct plan_dev *device = plan->first; device; device = device->next)
			if (device->kind == kind && !apply_device(host, device))
				return false;
	return true;
}

static void undo_all(const struct plan *plan, struct host *host)
{
	host_look(host);
	for (int kind = NR_KINDS - 1; kind >= 0; kind--)
		for (struct plan_dev *device = plan->first; device; device = device->next)
			if (device->kind == (enum kind)kind && device->touched)
				undo_device(host, device);
}

bool plan_apply(const struct plan *plan, struct host *host)
{
	sigset_t all, before;
	bool done;

	/* Neither ^C nor a closed pipe may leave the work half done. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	done = apply_all(plan, host);
	if (!done)
		undo_all(plan, host);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return done;
}
