/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface between rdma_weir and a congestion control algorithm, whether that is
 * built in or a module of its own. Documentation/algorithms.md shows how to write one.
 *
 * An algorithm is a table of operations. weir calls them with a QP's struct weir_cc as
 * events happen, and they answer by setting a window and a rate in it. weir clamps both,
 * and does the pacing, the timing of round trips and the retransmission.
 *
 * An operation runs with the QP locked and bottom halves off, so it must not sleep, and
 * needs no lock of its own. Nothing tells an algorithm that a QP has gone or has changed
 * to another algorithm, so its state must own no memory, timer or other resource.
 *
 * Times are in ns, and rates in kb/s.
 */
#ifndef WEIR_CC_H
#define WEIR_CC_H

#include <linux/types.h>
#ifdef __KERNEL__
#include <linux/build_bug.h>
#include <linux/device.h>
#include <linux/module.h>
#endif

/* A window is a fixed-point number of packets. This is one packet. */
#define WEIR_CC_PACKET		1024U
#define WEIR_CC_MIN_WINDOW	(WEIR_CC_PACKET / 16)
#define WEIR_CC_MAX_WINDOW	(131072 * WEIR_CC_PACKET)

/* One byte at one kb/s takes this many ns. */
#define WEIR_CC_BYTE_TIME	8000000ULL

#define WEIR_CC_STATE_SIZE	320
#define WEIR_CC_MAX_PARAMS	16
#define WEIR_CC_MAX_FIGURES	8
#define WEIR_CC_NAME_SIZE	32	/* of any name, with its NUL */

/**
 * struct weir_rtt - a QP's round trips, which are measured on one packet at a time
 * @latest: the last sample, or 0 before the first
 * @min: the shortest sample. An algorithm that finds that the route has become longer
 *	may set it to @latest.
 * @smoothed: the moving average. Before the first sample it is 0 or a guess.
 * @deviation: the mean difference between a sample and @smoothed
 */
struct weir_rtt {
	u64 latest;
	u64 min;
	u64 smoothed;
	u64 deviation;
};

/**
 * struct weir_cc - a QP as its algorithm knows it
 * @window: how many packets an RC requester may have in flight, in units of
 *	%WEIR_CC_PACKET. The responses that its READs have asked for count too. Below one
 *	packet, a packet leaves every few round trips.
 * @rate: the limit on all that the QP sends, or 0 for none. Nothing else slows UC, UD and
 *	the responses to the peer's READs, since they get no ACKs.
 * @now: the time of the event, on the monotonic clock
 * @params: the values of the algorithm's parameters, in the order of its table. The
 *	pointer is valid only during the call.
 * @line_rate: the netdev's speed, which may say little about the path
 * @mtu: the most payload in a packet, in bytes
 * @burst_time: how finely this host paces. It follows the cost of the CPU's work: about
 *	100 us on a real CPU, and 1 us in virtual time. A delay of a few times this may be
 *	no more than the hosts' own jitter.
 * @reliable: this is an RC QP
 * @ecn: the QP's priority reacts to CNPs. If not, none is reported, and its packets are
 *	not ECN-capable.
 * @reading: READ responses are awaited, so a CNP may be for a mere READ request
 * @spraying: the packets in flight take many paths. The round trip is that of the quickest.
 * @sent: how many packets the requester has sent or asked for, without retransmissions
 * @delivered: how many of those have arrived, in any order. It falls back if packets that
 *	came after a lost one must be sent or asked for again.
 * @rtt: the round trips
 * @state: the algorithm's own; see weir_cc_state()
 *
 * An algorithm writes @window, @rate and @state, and only reads the rest.
 */
struct weir_cc {
	u32 window;
	u32 rate;

	u64 now;
	const u32 *params;
	u32 line_rate;
	u32 mtu;
	u32 burst_time;
	bool reliable;
	bool ecn;
	bool reading;
	bool spraying;
	u64 sent;
	u64 delivered;
	struct weir_rtt rtt;

	u64 state[WEIR_CC_STATE_SIZE / sizeof(u64)];
};

/* Return the algorithm's state in @cc as a pointer to @type, which must fit. */
#define weir_cc_state(cc, type) ({						\
	static_assert(sizeof(type) <= WEIR_CC_STATE_SIZE, "state too large");	\
	(type *)(cc)->state;							\
})

/**
 * struct weir_cc_ack - what an ACK or a run of responses has acknowledged
 * @packets: how many packets, at least one
 * @bytes: their payload. If the packets in flight differ in size, their mean is used.
 * @rtt: a new sample, which is already in &struct weir_rtt, or 0. There is about one in
 *	each round trip, and it times the first packet that asked for an ACK after the
 *	previous sample. There is none while packets are retransmitted.
 * @delivery_rate: with a sample, the payload that was acknowledged during it; otherwise 0
 * @window_limited: the window held the QP back while these packets were in flight. If it
 *	did not, they do not show that the path could take a larger one.
 */
struct weir_cc_ack {
	u32 packets;
	u32 bytes;
	u64 rtt;
	u32 delivery_rate;
	bool window_limited;
};

/**
 * struct weir_cc_loss - packets that the requester takes for lost
 * @first: the number of the first, counted as &weir_cc.sent counts. An algorithm that
 *	notes &weir_cc.sent at a cut can tell the losses that the cut has already answered.
 * @packets: how many were lost together, as far as is known
 * @resent: what was lost is, or may be, a retransmission
 * @responses: they were READ responses
 * @goes_back: what was sent after them may have to be repeated too, as in go-back-N. Other
 *	losses in the same round trip may then go unreported.
 * @begins: this is the first loss among the packets now in flight. &weir_cc_ops.undo
 *	refers to this loss and those after it.
 */
struct weir_cc_loss {
	u64 first;
	u32 packets;
	bool resent;
	bool responses;
	bool goes_back;
	bool begins;
};

/**
 * struct weir_cc_param - a parameter, which each device has a value of
 * @name: as weirctl shows it. It should end with the unit, as in "target_us".
 * @value: the default
 * @min: the least value that may be set
 * @max: the greatest
 */
struct weir_cc_param {
	const char *name;
	u32 value;
	u32 min;
	u32 max;
};

/**
 * struct weir_cc_ops - an algorithm. All but @name and @init are optional.
 * @name: what `weirctl cc set ... profile` calls it. This and all other names consist of
 *	a lower-case letter and then more of those, digits and underscores.
 * @params: up to %WEIR_CC_MAX_PARAMS, and then an entry without a name
 * @figures: the names of up to %WEIR_CC_MAX_FIGURES figures that `rdma resource` shows
 *	for each QP, and then NULL. They cannot have a name that weir itself shows there.
 * @init: a QP starts to use the algorithm, and its state is all zeros. The window is 0
 *	on a new QP, and must be set. A running QP still has the window and the rate that
 *	its previous algorithm gave it.
 * @update: the QP is about to send, or to be shown. An algorithm with timers catches up
 *	here with the time that has passed.
 * @sent: @bytes have left, with their headers. @windowed says that they were an RC
 *	requester's, and so were subject to the window.
 * @acked: the peer has answered some more packets
 * @cnp: the peer has sent a CNP, because it has received a packet with an ECN mark
 * @marked: a response has arrived with an ECN mark. Return true if the peer should get a
 *	CNP for it, as it does without this operation.
 * @loss: packets were lost. One loss may be reported more than once.
 * @undo: nothing was lost after all, since the last loss that had &weir_cc_loss.begins set.
 *	The packets were only late.
 * @timeout: the peer is silent. If @expired, the QP's timeout has used up a retry;
 *	otherwise a probe has gone unanswered.
 * @read_figures: store the figures in @values, in the order of their names
 */
struct weir_cc_ops {
	const char *name;
	const struct weir_cc_param *params;
	const char *const *figures;

	void (*init)(struct weir_cc *cc);
	void (*update)(struct weir_cc *cc);
	void (*sent)(struct weir_cc *cc, u32 bytes, bool windowed);
	void (*acked)(struct weir_cc *cc, const struct weir_cc_ack *ack);
	void (*cnp)(struct weir_cc *cc);
	bool (*marked)(struct weir_cc *cc);
	void (*loss)(struct weir_cc *cc, const struct weir_cc_loss *loss);
	void (*undo)(struct weir_cc *cc);
	void (*timeout)(struct weir_cc *cc, bool expired);
	void (*read_figures)(struct weir_cc *cc, u32 *values);
};

struct module;

int __weir_cc_register(const struct weir_cc_ops *ops, struct module *owner);
void weir_cc_unregister(const struct weir_cc_ops *ops);

/*
 * Make @ops available to all devices. Return -EEXIST if the name is taken, or -EINVAL if
 * the table is at fault; the kernel's log says more. The calling module cannot be unloaded
 * while a device uses the algorithm.
 */
#define weir_cc_register(ops)	__weir_cc_register(ops, THIS_MODULE)

/* For a module that does nothing but register @ops */
#define module_weir_cc(ops)	module_driver(ops, weir_cc_register, weir_cc_unregister)

#endif
