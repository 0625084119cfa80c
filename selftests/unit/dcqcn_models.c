// SPDX-License-Identifier: GPL-2.0
/* DCQCN's profiles beside plain models of what they follow. */

#include "flow.h"

/*
 * Section 3.1 of the paper, with its constants for 40 Gb/s, in Mb/s and ns. Its
 * timers really run. The floor and the hyper step are its first author's and QCN's.
 */
#define PAPER_LINE	40000.0
#define PAPER_FLOOR	100.0
#define PAPER_G		(1.0 / 256)
#define PAPER_K		55000
#define PAPER_TIMER	55000
#define PAPER_F		5
#define PAPER_R_AI	40.0
#define PAPER_R_HAI	200.0

struct paper {
	double rc, rt, alpha;
	int t, bc;
	u64 rate_timer, alpha_timer;	/* when they expire */
	u64 bytes;

	/* How often each rule has moved a limited flow */
	int recovery, additive, hyper, floored;
};

static void paper_increase(struct paper *m)
{
	int limited = m->rc < PAPER_LINE - 1;

	if (MAX(m->t, m->bc) < PAPER_F) {
		m->recovery += limited;
	} else if (MIN(m->t, m->bc) > PAPER_F) {
		m->rt += (MIN(m->t, m->bc) - PAPER_F) * PAPER_R_HAI;
		m->hyper += limited;
	} else {
		m->rt += PAPER_R_AI;
		m->additive += limited;
	}
	m->rt = MIN(m->rt, PAPER_LINE);
	m->rc = (m->rt + m->rc) / 2;
}

static void paper_cnp(struct paper *m, u64 now)
{
	m->rt = m->rc;
	m->rc = MAX(m->rc * (1 - m->alpha / 2), PAPER_FLOOR);
	m->alpha = (1 - PAPER_G) * m->alpha + PAPER_G;
	m->floored += m->rc == PAPER_FLOOR;
	m->t = 0;
	m->bc = 0;
	m->bytes = 0;
	m->rate_timer = now + PAPER_TIMER;
	m->alpha_timer = now + PAPER_K;
}

static void paper_wait(struct paper *m, u64 now)
{
	for (; m->alpha_timer <= now; m->alpha_timer += PAPER_K)
		m->alpha *= 1 - PAPER_G;
	for (; m->rate_timer <= now; m->rate_timer += PAPER_TIMER) {
		m->t++;
		paper_increase(m);
	}
}

static void paper_sent(struct paper *m, u32 bytes)
{
	for (m->bytes += bytes; m->bytes >= PAPER_B; m->bytes -= PAPER_B) {
		m->bc++;
		paper_increase(m);
	}
}

/* A million events in spells of more and less congestion. The two are never realigned. */
TEST(paper_follows_the_equations)
{
	struct paper m = { .rc = PAPER_LINE, .rt = PAPER_LINE, .alpha = 1 };
	struct flow f = flow_of(WEIR_PROFILE_PAPER);
	u64 one_in = 1;
	int free = 0;

	srandom(1);
	for (int i = 0; i < 1000000; i++) {
		if (!random_below(one_in)) {
			cnp(&f);
			paper_cnp(&m, f.now);
		} else if (random_below(2)) {
			u32 bytes = random_below(PAPER_B);

			sent(&f, bytes);
			paper_sent(&m, bytes);
		} else {
			after_ns(&f, random_below(PAPER_TIMER * (random_below(200) ? 2 : 200)));
			paper_wait(&m, f.now);
		}
		if (!random_below(200))
			one_in = BIT(1 + random_below(9));

		/* Rounding, to 1 kb/s and to 20 bits of alpha, adds up over a run of cuts. */
		ASSERT_NEAR(m.alpha, alpha(&f), 0.0005);
		ASSERT_NEAR(m.rc, (f.cc.rate ?: LINE) / 1e3, m.rc * 0.005);
		ASSERT_NEAR(m.rt, f.cc.target / 1e3, m.rt * 0.005);
		if (f.cc.rate) {
			ASSERT_EQ(m.t, f.cc.time_stage);
			ASSERT_EQ(m.bc, f.cc.byte_stage);
		}
		free += !f.cc.rate;
	}
	EXPECT_LT(1000, MIN(m.recovery, MIN(m.additive, m.hyper)));
	EXPECT_LT(1000, MIN(m.floored, free));
}

/* ConnectX as NVIDIA describes it, with its defaults, a microsecond at a time. In Mb/s. */
struct connectx {
	double rc, rt, alpha;	/* @rc is 0 while there is no limiter */
	bool for_alpha, for_cut;
	int monitor, timer;	/* us into each period */
	int t, bc;
	u64 bytes;
};

static void connectx_cnp(struct connectx *m)
{
	if (m->rc)
		m->for_alpha = true;
	else
		*m = (struct connectx){ .rc = 34000, .rt = 34000, .alpha = 1023 / 1024.0 };
	m->for_cut = true;
}

static void connectx_increase(struct connectx *m)
{
	if (MIN(m->t, m->bc) > 2)
		m->rt += 50;
	else if (MAX(m->t, m->bc) > 1)
		m->rt += 5;
	m->rc = (m->rt + m->rc) / 2;
}

static void connectx_tick(struct connectx *m)
{
	m->alpha = m->alpha * 1019 / 1024 + (m->for_alpha ? 5 / 1024.0 : 0);
	m->for_alpha = false;

	if (!(++m->timer % 300)) {
		m->t++;
		connectx_increase(m);
	}
	if (++m->monitor % 4 || !m->for_cut)
		return;

	if (m->t || m->bc)
		m->rt = m->rc;
	m->rc = MAX(m->rc * MAX(1 - m->alpha / 2, 0.5), 1);
	m->for_cut = false;
	m->timer = 0;
	m->t = 0;
	m->bc = 0;
	m->bytes = 0;
}

static void connectx_sent(struct connectx *m, u32 bytes)
{
	for (m->bytes += bytes; m->bytes >= 32767 * 64; m->bytes -= 32767 * 64) {
		m->bc++;
		connectx_increase(m);
	}
}

TEST(connectx_follows_its_description)
{
	srandom(2);
	for (int run = 0; run < 200; run++) {
		struct flow f = flow_of(WEIR_PROFILE_CONNECTX);
		u64 one_in = BIT(1 + run % 12);
		struct connectx m = {};

		for (int us = 0; us < 5000; us++) {
			if (!us || !random_below(one_in)) {
				cnp(&f);
				connectx_cnp(&m);
			}
			if (!random_below(20)) {
				u32 bytes = random_below(SZ_256K);

				sent(&f, bytes);
				connectx_sent(&m, bytes);
			}
			after(&f, 1);
			connectx_tick(&m);

			ASSERT_NEAR(m.alpha, alpha(&f), 0.0005);
			ASSERT_NEAR(m.rc, f.cc.rate / 1e3, m.rc * 0.005 + 0.05);
			ASSERT_NEAR(m.rt, f.cc.target / 1e3, m.rt * 0.005 + 0.05);
		}
	}
}

TEST_HARNESS_MAIN
