// SPDX-License-Identifier: GPL-2.0
/* A port's parts, taken together: their life, settings and counters. */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "port.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

int swdcb_port_init(struct swdcb_port *port)
{
	struct swdcb_config *config = kmalloc(sizeof(*config), GFP_KERNEL_ACCOUNT);

	RCU_INIT_POINTER(port->config, config);
	port->counters = alloc_percpu_gfp(struct swdcb_counters, GFP_KERNEL_ACCOUNT);
	port->ingress = swdcb_ingress_create();
	if (!config || !port->counters || !port->ingress) {
		swdcb_port_free(port);
		return -ENOMEM;
	}

	/* Root of a user namespace can make any number of ports, and fill them all. */
	if (!ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN))
		port->tenant = get_mem_cgroup_from_mm(current->mm);

	swdcb_config_init(config);
	swdcb_egress_init(&port->egress);
	swdcb_intake_init(&port->intake, port->dev);
	return 0;
}

void swdcb_port_free(struct swdcb_port *port)
{
	if (port->ingress)
		swdcb_ingress_put(port->ingress);
	mem_cgroup_put(port->tenant);
	free_percpu(port->counters);
	kfree(rcu_dereference_protected(port->config, true));
}

static void refresh(struct swdcb_port *port)
{
	local_bh_disable();
	swdcb_egress_refresh(port);
	swdcb_intake_refresh(port);
	swdcb_ingress_refresh(port->ingress);
	local_bh_enable();
}

void swdcb_port_start(struct swdcb_port *port)
{
	ASSERT_RTNL();

	swdcb_ingress_start(port);
	swdcb_intake_start(port);
	swdcb_egress_start(port);
	refresh(port);
}

void swdcb_port_stop(struct swdcb_port *port)
{
	ASSERT_RTNL();

	swdcb_egress_stop(port);
	swdcb_intake_stop(port);
	swdcb_ingress_stop(port);
}

/* A copy of the settings, to be changed and then committed or freed. */
struct swdcb_config *swdcb_port_edit(struct swdcb_port *port)
{
	return kmemdup(rtnl_dereference(port->config), sizeof(struct swdcb_config),
		       GFP_KERNEL_ACCOUNT);
}

/* DCB netlink has no @extack, so its reasons are logged. */
void swdcb_port_explain(const struct swdcb_port *port, const char *fault,
			struct netlink_ext_ack *extack)
{
	if (extack)
		swdcb_set_err_msg(extack, fault);
	else
		net_info_ratelimited("%s: refused: %s\n", port->dev->name, fault);
}

/* This takes @config over. */
int swdcb_port_commit(struct swdcb_port *port, struct swdcb_config *config,
		      struct netlink_ext_ack *extack)
{
	const char *fault = swdcb_config_derive(config);
	struct swdcb_config *old;

	if (fault) {
		swdcb_port_explain(port, fault, extack);
		kfree(config);
		return -EINVAL;
	}

	old = rcu_replace_pointer(port->config, config, lockdep_rtnl_is_held());
	refresh(port);
	if (config->speed != old->speed)
		netdev_state_change(port->dev);
	kfree_rcu_mightsleep(old);
	return 0;
}

static u64 sum_cpus(const u64 __percpu *counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(counter, cpu));
	return sum;
}

u64 swdcb_port_counter(const struct swdcb_port *port, enum swdcb_counter counter)
{
	return sum_cpus(&port->counters->port[counter]);
}

u64 swdcb_prio_counter(const struct swdcb_port *port, int prio,
		       enum swdcb_prio_counter counter)
{
	return sum_cpus(&port->counters->prio[prio][counter]);
}

struct swdcb_status swdcb_prio_status(struct swdcb_port *port, int prio)
{
	struct swdcb_status status = {};

	swdcb_egress_status(&port->egress, prio, &status);
	swdcb_ingress_status(port->ingress, prio, &status);
	return status;
}

/*
 * @skb is about to wait. Move it to memory that the port's tenant pays for, or drop
 * it and return false. Only the @first in a queue may pass the cgroup's limit: one
 * that is full of page cache cannot be reclaimed from here, and must not starve.
 */
bool swdcb_port_bill(struct swdcb_port *port, struct sk_buff *skb, bool first,
		     enum swdcb_counter failure)
{
	gfp_t gfp = (first ? GFP_ATOMIC : GFP_NOWAIT) | __GFP_ACCOUNT | __GFP_NOWARN;
	struct mem_cgroup *old;
	int err;

	if (likely(!port->tenant))
		return true;

	old = set_active_memcg(port->tenant);
	err = pskb_expand_head(skb, 0, skb->data_len, gfp);
	set_active_memcg(old);
	if (!err && !skb_linearize(skb))
		return true;

	swdcb_count(port, failure);
	kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
	return false;
}

void swdcb_drop(struct swdcb_port *port, struct sk_buff *skb, int prio,
		enum swdcb_prio_counter why)
{
	trace_swdcb_drop(port->dev, prio, why, skb->len);
	swdcb_count_prio(port, prio, why, swdcb_packets(skb));
	kfree_skb_reason(skb, SKB_DROP_REASON_FULL_RING);
}
