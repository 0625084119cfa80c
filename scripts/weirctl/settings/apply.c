// SPDX-License-Identifier: GPL-2.0
/*
 * Applies a plan. The kernel has no transaction across devices, so each device is updated
 * in turn from its current state to its goal. If the kernel refuses a step, the same code
 * updates every device that was touched back to its earlier state.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "apps.h"
#include "defaults.h"
#include "plan.h"
#include "qos.h"
#include "visible.h"

/* The update of one device */
struct update {
	struct host *host;
	struct plan_dev *device;
	struct state now;
	const struct state *to;
	enum verb verb;		/* of the current step, to find its line for an error */
	char why[REASON_SIZE];
};

static int note_rtnl_error(struct update *update, const char *what, int ret)
{
	if (ret)
		snprintf(update->why, REASON_SIZE, "cannot %s: %s", what,
			 nl_strerror(&update->host->route, ret));
	return ret;
}

static int set_struct(struct update *update, enum group group, uint16_t type, const void *data,
		      size_t size)
{
	const char *name = update->device->name;

	if (tables_equal(group, &update->now, update->to))
		return 0;
	update->verb = (enum verb)group;
	return note_rtnl_error(update, "set it",
			       dcb_set_struct(&update->host->route, name, type, data, size));
}

static int set_qos(struct update *update)
{
	update->verb = VERB_QOS;
	return qos_converge(&update->host->route, update->device->name, &update->to->qos,
			    update->why);
}

/* Linux 6.1 skips an entry for a PCP, and reports success. */
static int verify_apps(struct update *update)
{
	struct dcb_extras extras;
	int ret = dcb_get_extras(&update->host->route, update->device->name, &extras);

	return ret ?: extras.apps.count == update->to->dcb.apps.count ? 0 : -EOPNOTSUPP;
}

/* The APP table may be full, so entries are deleted before others are added. */
static int set_apps_and_qos(struct update *update)
{
	const char *name = update->device->name;
	struct nl *nl = &update->host->route;
	struct dcb_apps surplus, missing;
	int ret;

	apps_compare(&update->now.dcb.apps, &update->to->dcb.apps, &surplus, &missing);
	update->verb = VERB_APP;
	ret = note_rtnl_error(update, "delete an APP entry", dcb_del_apps(nl, name, &surplus)) ?:
	      set_qos(update);
	if (ret)
		return ret;
	update->verb = VERB_APP;
	return note_rtnl_error(update, "add an APP entry",
			       dcb_add_apps(nl, name, &missing) ?: verify_apps(update));
}

static int set_classes(struct update *update)
{
	const struct ieee_ets *ets = &update->to->dcb.ets;
	struct ieee_maxrate maxrate = update->to->dcb.maxrate;
	uint32_t unit = maxrate_unit();

	for (unsigned int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++)
		maxrate.tc_maxrate[tc] *= unit;
	return set_struct(update, GROUP_ETS, DCB_ATTR_IEEE_ETS, ets, sizeof(*ets)) ?:
	       set_struct(update, GROUP_MAXRATE, DCB_ATTR_IEEE_MAXRATE, &maxrate, sizeof(maxrate));
}

static int set_port(struct update *update, const struct port_changes *changes)
{
	uint32_t ifindex = if_nametoindex(update->device->name);

	update->verb = VERB_PORT;
	return port_send(&update->host->swdcb, ifindex, changes, update->why);
}

/*
 * The old thresholds may not fit the new buffers, nor the new thresholds the old buffers.
 * "auto" fits any buffer, so the thresholds are set to that first.
 */
static int set_buffers(struct update *update)
{
	const struct dcbnl_buffer *buffer = &update->to->dcb.buffer;
	struct port_changes all_auto = {};

	if (tables_equal(GROUP_BUFFER, &update->now, update->to))
		return 0;

	for (const struct field *field = port_prio_fields; field->type; field++)
		for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
			all_auto.prio[prio][field->attr].wanted = field->type == &type_threshold;
	return set_port(update, &all_auto) ?:
	       set_struct(update, GROUP_BUFFER, DCB_ATTR_DCB_BUFFER, buffer, sizeof(*buffer));
}

static int set_link(struct update *update)
{
	update->verb = VERB_LINK;
	return note_rtnl_error(update, "set the link",
			       host_set_link(update->host, update->device->name, &update->now.link,
					     &update->to->link));
}

static int set_lower(struct update *update, bool up)
{
	const struct link_state from = { .up = !up }, to = { .up = up };

	if (!update->device->lower_is_down)
		return 0;
	update->verb = VERB_LINK;
	return note_rtnl_error(update, "set the netdev below it",
			       host_set_link(update->host, update->device->netdev, &from, &to));
}

static int set_cc(struct update *update)
{
	update->verb = VERB_CC;
	return cc_send(&update->host->weir, update->device->name, &update->to->cc, update->why);
}

static int read_current(struct update *update)
{
	int ret = state_read(update->host, update->device->kind, update->device->name,
			     &update->now);

	if (ret)
		snprintf(update->why, REASON_SIZE, "cannot read its settings: %s", strerror(-ret));
	return ret;
}

/* A port is brought up last, so that it carries no traffic with the wrong settings. */
static int update_device(struct update *update, const struct state *to)
{
	update->to = to;
	switch (update->device->kind) {
	case KIND_PORT:
		return read_current(update) ?: set_apps_and_qos(update) ?: set_classes(update) ?:
		       set_buffers(update) ?: set_port(update, &to->port) ?: set_link(update);
	case KIND_NIC:
		return set_qos(update);
	default:
		return read_current(update) ?: set_cc(update);
	}
}

static const char *weir_refusal(int error)
{
	if (error == -EINVAL)
		return "it needs Ethernet, rdma_weir installed and rdma_rxe unloaded; see dmesg";
	return error == -ENFILE ? "the name is taken" : strerror(-error);
}

static int add_link(struct update *update)
{
	const struct plan_dev *device = update->device;
	const char *why;
	int ret;

	if (device->kind == KIND_PORT) {
		ret = host_add_port(update->host, device->name, if_nametoindex(device->netdev));
		why = ret == -EOPNOTSUPP ? "swdcb is not installed, or cannot be loaded" :
					   nl_strerror(&update->host->route, ret);
	} else {
		ret = rdma_link_add(device->name, device->netdev);
		why = weir_refusal(ret);
	}
	snprintf(update->why, REASON_SIZE, "cannot add it: %s", why);
	return ret;
}

static int del_link(struct update *update)
{
	const struct plan_dev *device = update->device;
	const struct rdma_dev *rdma = rdma_devs_find(&update->host->rdma, device->name);
	int ret;

	if (device->kind == KIND_PORT)
		return note_rtnl_error(update, "delete it",
				       host_del_port(update->host, device->name));

	ret = rdma ? rdma_link_del(rdma->index) : -ENODEV;
	snprintf(update->why, REASON_SIZE, "cannot delete it: %s", strerror(-ret));
	return ret;
}

static bool apply_device(struct host *host, struct plan_dev *device)
{
	struct update update = { host, device, .verb = VERB_LINK };
	int ret = 0;

	device->touched = device->exists;
	if (!device->exists) {
		ret = add_link(&update);
		device->touched = !ret;
		host_refresh(host);
	}

	ret = ret ?: update_device(&update, &device->goal) ?: set_lower(&update, true);
	if (ret)
		visible_warn("%s:%u: %s: %s", device->file,
			     device->lines[update.verb] ?: device->first_line,
			     device->name, update.why);
	return !ret;
}

static void undo_device(struct host *host, struct plan_dev *device)
{
	const struct host_netdev *lower = host_netdev_named(host, device->netdev);
	struct update update = { host, device };
	int ret;

	ret = device->exists ? update_device(&update, &device->before) : del_link(&update);
	/* Without privilege the rollback is refused too, but then nothing was changed. */
	if (ret && device->exists && !read_current(&update) &&
	    state_meets(device->kind, &update.now, &device->before))
		ret = 0;
	if (lower && lower->link.up)
		ret = set_lower(&update, false) ?: ret;
	if (ret)
		visible_warn("%s could not be put back as it was: %s", device->name, update.why);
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
	host_refresh(host);
	for (int kind = NR_KINDS - 1; kind >= 0; kind--)
		for (struct plan_dev *device = plan->first; device; device = device->next)
			if (device->kind == (enum kind)kind && device->touched)
				undo_device(host, device);
}

/* Returns the shared buffer's size and a port that draws on it, or 0 if none does. */
static uint32_t read_shared_buffer(struct host *host, uint32_t *ifindex)
{
	struct port_changes shown;

	for (size_t i = 0; i < host->nr_netdevs; i++) {
		const struct host_netdev *netdev = &host->netdevs[i];
		struct genl *genl = netdev->is_port ? host_genl(host, &swdcb_family) : NULL;

		*ifindex = netdev->ifindex;
		if (genl && !port_read(genl, *ifindex, &shown) &&
		    shown.port[SWDCB_A_SHARED_BUFFER].value)
			return shown.port[SWDCB_A_SHARED_BUFFER].value;
	}
	return 0;
}

/* A port of the plan may have resized the buffer for ports that the plan does not have. */
static void undo_shared_buffer(struct host *host, uint32_t size)
{
	struct port_changes changes = { .port[SWDCB_A_SHARED_BUFFER] = { true, .value = size } };
	uint32_t ifindex, now = read_shared_buffer(host, &ifindex);
	char why[REASON_SIZE];

	if (size && now && now != size && port_send(&host->swdcb, ifindex, &changes, why))
		visible_warn("the shared buffer could not be put back as it was: %s", why);
}

bool plan_apply(const struct plan *plan, struct host *host)
{
	uint32_t ifindex, shared = read_shared_buffer(host, &ifindex);
	sigset_t all, before;
	bool done;

	/* Neither ^C nor a closed pipe may leave the work half done. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	done = apply_all(plan, host);
	if (!done) {
		undo_all(plan, host);
		undo_shared_buffer(host, shared);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return done;
}
