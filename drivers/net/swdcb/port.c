// SPDX-License-Identifier: GPL-2.0
/* What concerns a port as a whole: its life cycle, changes of settings, and counters. */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "origin.h"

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

	/*
	 * The root of a user namespace can create any number of ports and fill their
	 * queues, so charge the queued packets to its memory cgroup.
	 */
	port->in_container = !ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN);
	if (port->in_container)
		port->memcg = get_mem_cgroup_from_mm(current->mm);

	port->pool = swdcb_pool_of(dev_net(port->dev));
	swdcb_config_init(config);
	swdcb_egress_init(&port->egress);
	swdcb_rxq_init(&port->rxq, port->dev);
	return 0;
}

void swdcb_port_free(struct swdcb_port *port)
{
	if (port->ingress)
		swdcb_ingress_put(port->ingress);
	mem_cgroup_put(port->memcg);
	free_percpu(port->counters);
	kfree(rcu_dereference_protected(port->config, true));
}

static void reconfigure_port(struct swdcb_port *port)
{
	local_bh_disable();
	swdcb_egress_reconfigure(port);
	swdcb_rxq_reconfigure(port);
	swdcb_ingress_update(port->ingress);
	local_bh_enable();
}

int swdcb_port_start(struct swdcb_port *port)
{
	int err = swdcb_origin_add(port);

	if (err)
		return err;

	swdcb_ingress_start(port);
	swdcb_rxq_start(port);
	swdcb_egress_start(port);
	reconfigure_port(port);
	return 0;
}

void swdcb_port_stop(struct swdcb_port *port)
{
	ASSERT_RTNL();

	swdcb_egress_stop(port);
	swdcb_rxq_stop(port);
	swdcb_ingress_stop(port);
	swdcb_origin_del(port);
}

/*
 * Return a copy of the settings, or NULL. The caller holds RTNL, changes the copy, and
 * then either commits or frees it.
 */
struct swdcb_config *swdcb_port_copy_config(struct swdcb_port *port)
{
	return kmemdup(rtnl_dereference(port->config), sizeof(struct swdcb_config),
		       GFP_KERNEL_ACCOUNT);
}

/* Say why a request was refused. DCB netlink has no @extack, so its reasons are logged. */
void swdcb_port_report_error(const struct swdcb_port *port, const char *reason,
			     struct netlink_ext_ack *extack)
{
	if (extack)
		swdcb_set_err_msg(extack, reason);
	else
		net_info_ratelimited("%s: refused: %s\n", port->dev->name, reason);
}

/*
 * The port is down, and has been registered in a namespace. If it moved there, it brings
 * the size of its shared buffer along, unless the namespace has one already.
 */
void swdcb_port_enter_netns(struct swdcb_port *port)
{
	struct swdcb_pool *pool = swdcb_pool_of(dev_net(port->dev));

	ASSERT_RTNL();

	if (swdcb_config(port)->shared && !pool->size)
		WRITE_ONCE(pool->size, port->pool->size);
	port->pool = pool;
	swdcb_dcb_enter_netns(port);
}

/* Validate @config and put it into force. This consumes @config, even on failure. */
int swdcb_port_commit_config(struct swdcb_port *port, struct swdcb_config *config,
			     struct netlink_ext_ack *extack)
{
	const char *reason = swdcb_config_derive(config);
	struct swdcb_config *old;

	if (reason) {
		swdcb_port_report_error(port, reason, extack);
		kfree(config);
		return -EINVAL;
	}

	old = rcu_replace_pointer(port->config, config, lockdep_rtnl_is_held());
	reconfigure_port(port);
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
	rcu_read_lock();
	swdcb_ingress_status(port->ingress, prio, rcu_dereference(port->config), &status);
	rcu_read_unlock();
	return status;
}

void swdcb_port_clear_peaks(struct swdcb_port *port)
{
	ASSERT_RTNL();

	swdcb_egress_clear_peaks(&port->egress);
	swdcb_ingress_clear_peaks(port->ingress);
	if (swdcb_config(port)->shared)
		WRITE_ONCE(port->pool->peak, swdcb_pool_used(port->pool));
}

/*
 * If the port has a memory cgroup, copy @skb to memory that is charged to it, before
 * @skb is queued. On failure, count @failure, drop @skb and return false.
 *
 * Only the @first skb in a queue may exceed the cgroup's limit. A cgroup that is full
 * of page cache cannot be reclaimed from this context, and its traffic must not stop
 * altogether.
 */
bool swdcb_port_charge_memcg(struct swdcb_port *port, struct sk_buff *skb, bool first,
			     enum swdcb_counter failure)
{
	gfp_t gfp = (first ? GFP_ATOMIC : GFP_NOWAIT) | __GFP_ACCOUNT | __GFP_NOWARN;
	struct mem_cgroup *old;
	int err;

	if (likely(!port->memcg))
		return true;

	old = set_active_memcg(port->memcg);
	err = pskb_expand_head(skb, 0, skb->data_len, gfp);
	set_active_memcg(old);
	if (!err && !skb_linearize(skb))
		return true;

	swdcb_count(port, failure);
	kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
	return false;
}

void swdcb_drop_skb(struct swdcb_port *port, struct sk_buff *skb, int prio,
		    enum swdcb_prio_counter why)
{
	trace_swdcb_drop(port->dev, prio, why, skb->len);
	swdcb_count_prio(port, prio, why, swdcb_skb_packets(skb));
	kfree_skb_reason(skb, SKB_DROP_REASON_FULL_RING);
}
