// SPDX-License-Identifier: GPL-2.0
/*
 * Reproduces races deterministically. A hardware watchpoint stops the driver just after one
 * access, and its handler sees what another CPU could see at that moment.
 */
#include <linux/delay.h>
#include <linux/hw_breakpoint.h>
#include <linux/workqueue.h>

#include "pair.h"

#define MTU		1024
#define STALL_MS	200

/* On other architectures a watchpoint fires before the access, and then again for ever. */
#if defined(CONFIG_X86) && defined(CONFIG_HAVE_HW_BREAKPOINT)

struct watch {
	struct perf_event * __percpu *events;
	void (*hit)(struct watch *watch);
};

static void on_access(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	struct watch *watch = event->overflow_handler_context;

	watch->hit(watch);
}

static bool watch_start(struct pair *p, struct watch *watch, const void *byte, u32 type)
{
	struct perf_event_attr attr;

	hw_breakpoint_init(&attr);
	attr.bp_addr = (unsigned long)byte;
	attr.bp_len = HW_BREAKPOINT_LEN_1;
	attr.bp_type = type;
	watch->events = register_wide_hw_breakpoint(&attr, on_access, watch);
	return expect(p, !IS_ERR_VALUE((unsigned long __force)watch->events));
}

/* Watches a byte that a program would poll, in the message that is under way. */
struct poller {
	struct watch watch;
	const u8 *from, *to;
	size_t due;		/* bytes that must have landed when that byte is stored */
	unsigned int stores;
	bool stale;
};

static void poll_hit(struct watch *watch)
{
	struct poller *poller = container_of(watch, struct poller, watch);

	poller->stores++;
	poller->stale |= !!memcmp(poller->to, poller->from, poller->due);
}

static void transfer(struct pair *p, enum ib_wr_opcode opcode, size_t offset, u32 len)
{
	bool read = opcode == IB_WR_RDMA_READ;
	struct ib_sge sge = dma_sge(&p->a, read ? offset : 0, len);
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = p->b.dma + (read ? 0 : offset),
		.rkey = p->b.pd->unsafe_global_rkey,
	};
	struct op *recv = NULL;

	if (opcode == IB_WR_SEND)
		recv = post_recv(p, &p->b, dma_sge(&p->b, offset, len + 100));
	expect_status(p, post_wr(p, &p->a, &wr.wr), IB_WC_SUCCESS);
	if (recv)
		expect_status(p, recv, IB_WC_SUCCESS);
	if (!p->failed)
		p->nr_ops = 0;
}

/* Sends messages that end at offset @end, and watches their last word of @width bytes. */
static void poll_word(struct pair *p, enum ib_wr_opcode opcode, size_t end, u32 width)
{
	/*
	 * With some lengths, the word is split between the last packet and a run of middle
	 * packets.
	 */
	static const u32 lengths[] = {
		8, 11, 24, 64, 200, 333, 460, 590, MTU, MTU + 3, 5 * MTU + 4, 5 * MTU + 700,
	};
	u8 *from = opcode == IB_WR_RDMA_READ ? p->b.buf : p->a.buf;
	u8 *to = opcode == IB_WR_RDMA_READ ? p->a.buf : p->b.buf;
	struct poller poller = { .watch.hit = poll_hit, .from = from, .to = to };

	for (size_t i = 0; i < end; i++)
		from[i] = 1 + i % 251;
	if (!watch_start(p, &poller.watch, to + end - width, HW_BREAKPOINT_W))
		return;

	for (int i = 0; i < ARRAY_SIZE(lengths) && !p->failed; i++) {
		u32 len = lengths[i];
		bool whole = IS_ALIGNED(end, width) && (len - 1) % MTU + 1 >= width;

		/* This triggers the watchpoint too, so the poller is reset after it. */
		memset(to + end - len, 0, len);
		barrier();
		poller.to = to + end - len;
		poller.due = whole && width <= sizeof(long) ? len : len - width + 1;
		poller.stores = 0;
		poller.stale = false;
		transfer(p, opcode, end - len, len);

		if (poller.stale || poller.stores != 1) {
			pr_info(KBUILD_MODNAME ": the last %u of %u bytes, to %zu; stores: %u%s\n",
				width, len, end, poller.stores,
				poller.stale ? ", ahead of the data" : "");
			p->failed = true;
		}
		expect(p, !memcmp(poller.to, from, len));
	}
	unregister_wide_hw_breakpoint(poller.watch.events);
}

static void last_bytes_land_last(struct pair *p, long opcode)
{
	/* With two of these offsets, the last eight bytes span two pages. */
	static const u32 ends[] = { 0, 3, 4, 136 };

	for (int i = 0; i < ARRAY_SIZE(ends); i++) {
		poll_word(p, opcode, 2 * PAGE_SIZE + ends[i], 1);
		poll_word(p, opcode, 2 * PAGE_SIZE + ends[i], 4);
		poll_word(p, opcode, 2 * PAGE_SIZE + ends[i], 8);
	}
}

/* Stalls a post in the middle of its call, while a work item on another CPU destroys the QP. */
struct stall {
	struct watch watch;
	struct work_struct work;
	struct end *end;
	bool ready, stalled, destroyed, overtaken;
};

static void destroy_when_stalled(struct work_struct *work)
{
	struct stall *stall = container_of(work, struct stall, work);

	WRITE_ONCE(stall->ready, true);
	while (!READ_ONCE(stall->stalled))
		cond_resched();
	ib_destroy_qp(stall->end->qp);
	WRITE_ONCE(stall->destroyed, true);
}

static void stall_hit(struct watch *watch)
{
	struct stall *stall = container_of(watch, struct stall, watch);

	if (stall->stalled)
		return;
	WRITE_ONCE(stall->stalled, true);
	for (int ms = 0; ms < STALL_MS && !READ_ONCE(stall->destroyed); ms++)
		mdelay(1);
	stall->overtaken = READ_ONCE(stall->destroyed);
}

/*
 * A request can complete, and its owner destroy the QP, before the post returns.
 * The driver reads the second request of a list when it has published the first.
 */
static void destroy_waits_for_post(struct pair *p, long send)
{
	struct ib_send_wr sends[] = { { .next = &sends[1] }, { .opcode = IB_WR_LSO } };
	struct ib_recv_wr recvs[] = { { .next = &recvs[1] }, { .num_sge = INT_MAX } };
	struct stall stall = { .watch.hit = stall_hit, .end = &p->a };
	int cpu;

	if (!watch_start(p, &stall.watch, send ? (void *)&sends[1].opcode : &recvs[1].num_sge,
			 HW_BREAKPOINT_RW))
		return;

	migrate_disable();
	cpu = cpumask_any_but(cpu_online_mask, smp_processor_id());
	if (cpu < nr_cpu_ids) {
		INIT_WORK_ONSTACK(&stall.work, destroy_when_stalled);
		queue_work_on(cpu, system_highpri_wq, &stall.work);
		while (!READ_ONCE(stall.ready))
			usleep_range(100, 200);

		expect(p, (send ? ib_post_send(p->a.qp, sends, NULL) :
				  ib_post_recv(p->a.qp, recvs, NULL)) == -EINVAL);
		expect(p, stall.stalled && !stall.overtaken);

		WRITE_ONCE(stall.stalled, true);
		flush_work(&stall.work);
		destroy_work_on_stack(&stall.work);
		p->a.qp = NULL;
	} else {
		p->err = -EOPNOTSUPP;
	}
	migrate_enable();
	unregister_wide_hw_breakpoint(stall.watch.events);
}

#else

static void last_bytes_land_last(struct pair *p, long opcode)
{
	p->err = -EOPNOTSUPP;
}

static void destroy_waits_for_post(struct pair *p, long send)
{
	p->err = -EOPNOTSUPP;
}

#endif

const struct test_case watch_cases[] = {
	{ "write_ends_last", last_bytes_land_last, IB_WR_RDMA_WRITE, IB_PD_UNSAFE_GLOBAL_RKEY },
	{ "send_ends_last", last_bytes_land_last, IB_WR_SEND },
	{ "read_ends_last", last_bytes_land_last, IB_WR_RDMA_READ, IB_PD_UNSAFE_GLOBAL_RKEY },
	{ "destroy_waits_for_post_send", destroy_waits_for_post, true },
	{ "destroy_waits_for_post_recv", destroy_waits_for_post, false },
	{}
};
