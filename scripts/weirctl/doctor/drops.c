// SPDX-License-Identifier: GPL-2.0
#include <linux/pkt_sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "doctor/drops.h"
#include "doctor/report.h"
#include "doctor/tc.h"
#include "stats.h"

/* swdcb's limits, which a suggested value must not exceed */
#define MAX_BUFFER	(256U << 20)
#define MAX_HEADROOM	BIT(30)
#define MAX_DETECT_MS	60000

static const char *port_command(const struct netdev *port, const char *settings)
{
	return textf("weirctl port set dev %s %s", text_quoted(port->name), settings);
}

/* Returns @command with twice @value after it, or NULL if @value is at its limit already. */
static const char *doubled(const char *command, uint32_t value, uint32_t max, const char *unit)
{
	return value < max ? textf("%s%u%s", command, MIN(2 * value, max), unit) : NULL;
}

static const char *more_headroom(const struct netdev *port, unsigned int prio)
{
	const struct qos *qos = &port->qos;

	return doubled(port_command(port, "headroom "), room_above_xoff(qos), MAX_HEADROOM, "");
}

static const char *bring_up(const struct netdev *port, unsigned int prio)
{
	return port->up ? NULL : textf("ip link set dev %s up", text_quoted(port->name));
}

static const char *more_buffer(const struct netdev *port, unsigned int prio)
{
	const struct qos *qos = &port->qos;

	if (!port->up)
		return bring_up(port, prio);
	if (qos->shared)
		return doubled(port_command(port, "shared-buffer "), qos->shared, MAX_BUFFER, "");
	return doubled(textf("dcb buffer set dev %s buffer-size %u:", text_quoted(port->name),
			     qos->prio_buffer[prio]), qos->prio[prio].buffer, MAX_BUFFER, "");
}

static const char *later_detection(const struct netdev *port, unsigned int prio)
{
	return doubled(port_command(port, textf("prio %u detect ", prio)), port->qos.detect[prio],
		       MAX_DETECT_MS, "ms");
}

static const struct drop_counter {
	const char *id;
	const char *direction;
	const char *what;
	const char *(*command)(const struct netdev *port, unsigned int prio);
	const char *cause;
} drop_counters[] = {
	{
		"pfc-overrun", "rx", "overrun", more_headroom,
		"More arrived after a pause than the headroom holds. The link is longer than the port's delay says, or the neighbour reacts late. If it has no PFC on this priority, turn that on instead.",
	}, {
		"pfc-rx-discard", "rx", "buf_discard", bring_up,
		"The port went down while packets waited, or its buffer filled before PFC was turned on.",
	}, {
		"pfc-tx-discard", "tx", "buf_discard", more_buffer,
		"Either the port went down while packets waited, or its buffer filled with packets whose sender it cannot pause. Mend any finding about a lossy path first: a larger buffer only absorbs bursts.",
	}, {
		"pfc-storm-discard", "tx", "storm_discard", later_detection,
		"The neighbour paused it for longer than the watchdog's detection time. Look for a stuck receiver or a deadlock beyond it. If such pauses are expected, allow them more time.",
	},
};

static uint64_t counter(const struct stats *stats, const char *name)
{
	uint64_t value;

	return stats_find(stats, name, &value) ? value : 0;
}

static void check_prio(const struct netdev *port, const struct stats *stats, unsigned int prio)
{
	for (size_t i = 0; i < ARRAY_SIZE(drop_counters); i++) {
		const struct drop_counter *each = &drop_counters[i];
		const char *name = textf("%s_prio%u_%s", each->direction, prio, each->what);
		uintmax_t drops = counter(stats, name);

		if (!drops)
			continue;
		add_finding(each->id, port->name,
			    "Priority %u has PFC, but has dropped packets: %s is %ju. %s",
			    prio, name, drops, each->cause);
		suggest_fix(HERE, each->command(port, prio));
	}
}

/* @fix is the command for a fault that was found below the port, or NULL. */
static void check_counters(const struct netdev *port, const char *fix)
{
	struct stats stats;
	uintmax_t refused = 0;

	if (stats_read(port->name, &stats)) {
		for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
			if (port->qos.pfc & BIT(prio))
				check_prio(port, &stats, prio);
		refused = counter(&stats, "tx_other_discard");
	}
	stats_free(&stats);
	if (!refused)
		return;

	add_finding("port-discard", port->name,
		    "The port has PFC, but has dropped packets of some priority: tx_other_discard is %ju. Most likely its lower device refused them, because of a qdisc, a filter, a link that was down or a smaller MTU at the other end. Otherwise memory ran out.",
		    refused);
	suggest_fix(HERE, fix);
}

static const char *report_netem_loss(const struct netdev *port, const struct netdev *dev,
				     const struct qdisc *netem)
{
	const char *command;

	command = textf("tc qdisc change dev %s handle %x: netem limit %u delay %uus %uus",
			text_quoted(dev->name), TC_H_MAJ(netem->handle) >> 16, netem->limit,
			netem->delay, netem->jitter);
	add_finding("netem-loss", port->name,
		    "The netem on %s is set to lose packets, and PFC cannot prevent that.",
		    dev->name);
	suggest_fix(HERE, command);
	return command;
}

static void check_netem_delay(const struct netdev *port, const struct netdev *dev,
			      const struct qdisc *netem)
{
	uint32_t delay = MIN((uint64_t)netem->delay + netem->jitter, UINT32_MAX);

	if (delay <= port->qos.delay)
		return;
	add_finding("netem-delay", port->name,
		    "The netem on %s delays packets by up to %s, but the port's delay is %s, so its headroom may not hold what arrives after a pause.",
		    dev->name, text_quantity(&in_us, delay),
		    text_quantity(&in_us, port->qos.delay));
	suggest_fix(HERE, delay_command(&port->qos, delay));
}

static const char *report_qdisc_drops(const struct netdev *port, const struct netdev *dev,
				      const struct qdisc *root)
{
	/* A default qdisc has no handle, and cannot be deleted. */
	const char *command = textf(root->handle ? "tc qdisc del dev %s root" :
						   "tc qdisc replace dev %s root pfifo",
				    text_quoted(dev->name));

	add_finding("qdisc-drops", port->name,
		    "The %s qdisc on %s, which obeys no pause, has dropped packets: %u so far. Its limit is too small, it drops by design, or other traffic shares it. The port's own rate shapes without loss.",
		    root->kind, dev->name, root->drops);
	suggest_fix(HERE, command);
	return command;
}

/* Returns the command that ends the drops at @dev, or NULL. */
static const char *check_qdiscs(const struct netdev *port, const struct netdev *dev, bool measured)
{
	struct qdiscs all = qdiscs_of(dev->ifindex);
	const struct qdisc *root = NULL;
	const char *fix = NULL;

	for (const struct qdisc *qdisc = all.qdisc; qdisc < all.qdisc + all.count; qdisc++) {
		if (qdisc->parent == TC_H_ROOT)
			root = qdisc;
		if (qdisc->loses)
			fix = report_netem_loss(port, dev, qdisc);
		if (!measured)
			check_netem_delay(port, dev, qdisc);
	}
	/* The root's count includes its children's. */
	if (!fix && root && root->drops)
		fix = report_qdisc_drops(port, dev, root);
	free(all.qdisc);
	return fix;
}

/* Checks every netdev below @upper, down to a tunnel. Returns as check_qdiscs() does. */
static const char *check_below(const struct netdevs *all, const struct netdev *port,
			       const struct netdev *upper, bool measured)
{
	const char *fix = NULL;

	for (const struct netdev *dev = all->dev; dev < all->dev + all->count; dev++) {
		if (upper->is_tunnel || !is_directly_below(dev, upper))
			continue;
		fix = check_qdiscs(port, dev, measured) ?: fix;
		fix = check_below(all, port, dev, measured) ?: fix;
		if (!dev->up && !fix)
			fix = textf("ip link set dev %s up", text_quoted(dev->name));
	}
	return fix;
}

void check_drops(const struct netdevs *all, const char *measured)
{
	for (const struct netdev *port = all->dev; port < all->dev + all->count; port++) {
		if (!is_pfc_port(port))
			continue;
		check_counters(port, check_below(all, port, port, !strcmp(port->name, measured)));
	}
}
