// SPDX-License-Identifier: GPL-2.0
/*
 * What `rdma statistic` and `rdma -dd resource show qp` show.
 *
 * An event is counted in one place: in the set that its QP is bound to, or else
 * in the port's. The core adds up the sets, past and present, for the port.
 * A few are also in the QP's own totals, so that watching it needs no binding.
 */

#include <net/netlink.h>
#include <rdma/restrack.h>

#include "compat/compat.h"
#include "engine/congestion.h"
#include "mem/odp/odp.h"
#include "verbs/device.h"
#include "verbs/qp.h"
#include "verbs/stats.h"

/* Our part of a struct rdma_counter, which not every kernel lets a driver extend */
struct counter_set {
	struct weir_counters __percpu *counters;
};

struct qp_status {
	u32 rate_mbps;
	u32 window;
	u32 rtt_us;
	int prio;	/* -1 if it has none */
	struct weir_totals totals;
	const struct weir_cc_ops *ops;		/* valid under RCU */
	u32 figures[WEIR_CC_MAX_FIGURES];
};

static const struct rdma_stat_desc counter_descs[WEIR_NR_COUNTERS] = {
	[WEIR_TX_PACKETS].name		= "tx_packets",
	[WEIR_TX_BYTES].name		= "tx_bytes",
	[WEIR_TX_BATCHES].name		= "tx_batches",
	[WEIR_TX_DROPPED].name		= "tx_dropped",
	[WEIR_TX_NO_ROUTE].name		= "tx_no_route",
	[WEIR_TX_TOO_BIG].name		= "tx_too_big",
	[WEIR_RX_PACKETS].name		= "rx_packets",
	[WEIR_RX_BYTES].name		= "rx_bytes",
	[WEIR_RX_BAD_ICRC].name		= "rx_icrc_encapsulated",
	[WEIR_RX_MALFORMED].name	= "rx_malformed",
	[WEIR_RX_NO_QP].name		= "rx_no_qp",
	[WEIR_RX_BAD_KEY].name		= "rx_bad_key",
	[WEIR_RX_UNEXPECTED].name	= "rx_unexpected",
	[WEIR_ICMP_TOO_BIG].name	= "rx_icmp_too_big",
	[WEIR_ICMP_IGNORED].name	= "rx_icmp_ignored",
	[WEIR_RX_WRITES].name		= "rx_write_requests",
	[WEIR_RX_READS].name		= "rx_read_requests",
	[WEIR_RX_ATOMICS].name		= "rx_atomic_requests",
	[WEIR_OUT_OF_BUFFER].name	= "out_of_buffer",
	[WEIR_FAULT_RNR].name		= "page_fault_rnr_naks",
	[WEIR_FAULT_DROPPED].name	= "page_fault_dropped",
	[WEIR_OUT_OF_SEQUENCE].name	= "out_of_sequence",
	[WEIR_NOT_HELD].name		= "out_of_sequence_not_held",
	[WEIR_DUPLICATE_REQUEST].name	= "duplicate_request",
	[WEIR_DUPLICATE_RESPONSE].name	= "duplicate_response",
	[WEIR_SEQUENCE_NAKS].name	= "packet_seq_err",
	[WEIR_IMPLIED_NAKS].name	= "implied_nak_seq_err",
	[WEIR_RNR_NAKS].name		= "rnr_nak_retry_err",
	[WEIR_TIMEOUTS].name		= "local_ack_timeout_err",
	[WEIR_PROBES].name		= "roce_adp_retrans",
	[WEIR_RETRANSMITTED].name	= "retransmitted_packets",
	[WEIR_TX_ADVICE].name		= "tx_advice",
	[WEIR_RX_ADVICE].name		= "rx_advice",
	[WEIR_ECN_MARKED].name		= "np_ecn_marked_roce_packets",
	[WEIR_CNP_SENT].name		= "np_cnp_sent",
	[WEIR_CNP_HANDLED].name		= "rp_cnp_handled",
	[WEIR_CNP_IGNORED].name		= "rp_cnp_ignored",
};

static struct rdma_hw_stats *weir_alloc_hw_port_stats(struct ib_device *ibdev,
						      u32 port_num)
{
	return rdma_alloc_hw_stats_struct(counter_descs, WEIR_NR_COUNTERS,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static u64 read_counter(struct weir_counters __percpu *counters, enum weir_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(counters, cpu)->value[counter]);
	return sum;
}

static void read_counters(struct rdma_hw_stats *stats, struct weir_counters __percpu *counters)
{
	int i;

	for (i = 0; i < WEIR_NR_COUNTERS; i++)
		stats->value[i] = read_counter(counters, i);
}

/*
 * The port's count plus those of all its sets. The core has that sum too, but does not
 * export it.
 */
u64 weir_stats_total(struct weir_device *dev, enum weir_counter counter)
{
	u64 sum = read_counter(dev->adapter.port.counters, counter);
	const struct counter_set *set;
	unsigned long id;

	xa_lock(&dev->counter_sets);
	sum += dev->past_sets.value[counter];
	xa_for_each(&dev->counter_sets, id, set)
		sum += read_counter(set->counters, counter);
	xa_unlock(&dev->counter_sets);
	return sum;
}

static int weir_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
			     u32 port_num, int index)
{
	read_counters(stats, to_weir_adapter(ibdev)->port.counters);
	return WEIR_NR_COUNTERS;
}

static struct xarray *sets_of(const struct rdma_counter *counter)
{
	return &to_weir_device(counter->device)->counter_sets;
}

static struct weir_counters __percpu *counters_of(const struct rdma_counter *counter)
{
	const struct counter_set *set = xa_load(sets_of(counter), counter->id);

	return set->counters;
}

static void free_set(struct counter_set *set)
{
	free_percpu(set->counters);
	kfree(set);
}

/* This gives @counter its ID: never 0, nor one that the core may still be listing. */
static int create_set(struct rdma_counter *counter)
{
	struct weir_device *dev = to_weir_device(counter->device);
	struct counter_set *set = kmalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!set)
		return -ENOMEM;

	set->counters = alloc_percpu_gfp(struct weir_counters, GFP_KERNEL_ACCOUNT);
	if (set->counters)
		err = xa_alloc_cyclic(&dev->counter_sets, &counter->id, set, xa_limit_31b,
				      &dev->next_counter_id, GFP_KERNEL);
	if (err >= 0)
		return 0;

	free_set(set);
	return err;
}

static struct rdma_hw_stats *weir_counter_alloc_stats(struct rdma_counter *counter)
{
	return weir_alloc_hw_port_stats(counter->device, counter->port);
}

/* Older cores may call this while they deallocate @counter. */
static int weir_counter_update_stats(struct rdma_counter *counter)
{
	struct xarray *sets = sets_of(counter);

	xa_lock(sets);
	if (xa_load(sets, counter->id))
		read_counters(counter->stats, counters_of(counter));
	xa_unlock(sets);
	return 0;
}

static int weir_counter_dealloc(struct rdma_counter *counter)
{
	struct weir_device *dev = to_weir_device(counter->device);
	struct counter_set *set;
	int i;

	xa_lock(&dev->counter_sets);
	set = __xa_erase(&dev->counter_sets, counter->id);
	for (i = 0; i < WEIR_NR_COUNTERS; i++)
		dev->past_sets.value[i] += read_counter(set->counters, i);
	xa_unlock(&dev->counter_sets);

	free_set(set);
	return 0;
}

/* Bind to @counter, or unbind if it is NULL. The core lets such calls race. */
static int rebind_qp(struct ib_qp *ibqp, struct rdma_counter *counter)
{
	struct weir_qp *qp = to_weir_qp(ibqp);
	int err = 0;

	rcu_read_lock();
	if (weir_qp_is_dying(ibqp)) {
		rcu_read_unlock();
		return -ENOENT;
	}

	weir_qp_lock(qp);
	if (!counter == !ibqp->counter) {
		err = -EINVAL;
	} else {
		ibqp->counter = counter;
		qp->flow.counters = counter ? counters_of(counter) : qp->adapter->port.counters;
	}
	weir_qp_unlock(qp);
	rcu_read_unlock();
	return err;
}

/* The core does not deallocate a counter whose first binding fails. */
static int weir_counter_bind_qp(struct rdma_counter *counter, WEIR_COUNTER_TAIL)
{
	int err;

	if (counter->id)
		return rebind_qp(ibqp, counter);

	err = create_set(counter);
	if (err)
		return err;

	err = rebind_qp(ibqp, counter);
	if (err)
		weir_counter_dealloc(counter);
	return err;
}

static int weir_counter_unbind_qp(WEIR_COUNTER_TAIL)
{
	return rebind_qp(ibqp, NULL);
}

/* QP1 serves every priority, and a UD QP has none until it has sent. */
static int priority_of(const struct weir_qp *qp)
{
	if (qp->qpn == WEIR_GSI_QPN || ipv6_addr_any(&qp->path.daddr))
		return -1;
	return weir_path_priority(&qp->path, &qp->adapter->port);
}

static void read_congestion(struct weir_qp *qp, struct qp_status *status)
{
	struct weir_cc_flow *flow = &qp->congestion;
	u64 now = ktime_get_ns();

	status->rate_mbps = DIV_ROUND_UP_ULL(weir_qp_rate(qp, now), 1000);
	status->ops = weir_cc_read_figures(flow, status->figures, now);
	status->window = weir_qp_is_reliable(qp) ? flow->window : 0;
	status->rtt_us = min_t(u64, DIV_ROUND_UP_ULL(flow->cc.rtt.smoothed, NSEC_PER_USEC),
			       U32_MAX);
}

static void read_status(struct weir_qp *qp, struct qp_status *status)
{
	weir_qp_lock(qp);
	*status = (struct qp_status) {
		.prio	= priority_of(qp),
		.totals	= qp->flow.totals,
		.ops	= weir_qp_params(qp)->ops,
	};
	if (weir_cc_is_started(&qp->congestion))
		read_congestion(qp, status);
	weir_qp_unlock(qp);
}

static int put_figures(struct sk_buff *msg, const struct qp_status *status)
{
	const char *const *names = status->ops->figures;
	int i;

	for (i = 0; names && names[i]; i++)
		if (rdma_nl_put_driver_u32(msg, names[i], status->figures[i]))
			return -EMSGSIZE;
	return 0;
}

static int put_total(struct sk_buff *msg, enum weir_counter counter, u64 value)
{
	return rdma_nl_put_driver_u64(msg, counter_descs[counter].name, value);
}

/* A new name here must also go in reserved_figures[] in cc/registry.c. */
static int put_status(struct sk_buff *msg, const struct qp_status *status)
{
	if (rdma_nl_put_driver_u32(msg, "rate_mbps", status->rate_mbps) ||
	    put_figures(msg, status) ||
	    rdma_nl_put_driver_u32(msg, "window", status->window) ||
	    rdma_nl_put_driver_u32(msg, "rtt_us", status->rtt_us) ||
	    (status->prio >= 0 && rdma_nl_put_driver_u32(msg, "prio", status->prio)) ||
	    put_total(msg, WEIR_TX_BYTES, status->totals.tx_bytes) ||
	    put_total(msg, WEIR_RX_BYTES, status->totals.rx_bytes) ||
	    put_total(msg, WEIR_RETRANSMITTED, status->totals.retransmitted) ||
	    put_total(msg, WEIR_CNP_SENT, status->totals.cnp_sent) ||
	    put_total(msg, WEIR_CNP_HANDLED, status->totals.cnp_handled))
		return -EMSGSIZE;
	return 0;
}

static int put_qp(struct sk_buff *msg, struct weir_qp *qp)
{
	struct nlattr *table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	struct qp_status status;

	if (!table)
		return -EMSGSIZE;

	read_status(qp, &status);
	if (put_status(msg, &status)) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

static int weir_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	int err;

	/* This also keeps the algorithm's module, which holds the names of its figures. */
	rcu_read_lock();
	err = weir_qp_is_dying(ibqp) ? 0 : put_qp(msg, to_weir_qp(ibqp));
	rcu_read_unlock();
	return err;
}

static int weir_fill_stat_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct weir_odp *odp = to_weir_mr(ibmr)->odp;
	struct weir_odp_counts counts;
	struct nlattr *table;

	if (!odp)
		return 0;

	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!table)
		return -EMSGSIZE;

	counts = weir_odp_read_counts(odp);
	if (rdma_nl_stat_hwcounter_entry(msg, "page_faults", counts.faults) ||
	    rdma_nl_stat_hwcounter_entry(msg, "page_invalidations", counts.invalidations) ||
	    rdma_nl_stat_hwcounter_entry(msg, "page_prefetch", counts.prefetches)) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

const struct ib_device_ops weir_stats_ops = {
	.alloc_hw_port_stats	= weir_alloc_hw_port_stats,
	.get_hw_stats		= weir_get_hw_stats,
	.counter_alloc_stats	= weir_counter_alloc_stats,
	.counter_update_stats	= weir_counter_update_stats,
	.counter_dealloc	= weir_counter_dealloc,
	.counter_bind_qp	= weir_counter_bind_qp,
	.counter_unbind_qp	= weir_counter_unbind_qp,
	.fill_res_qp_entry	= weir_fill_res_qp_entry,
	.fill_stat_mr_entry	= weir_fill_stat_mr_entry,

	WEIR_COUNTER_INIT_OPS
};
