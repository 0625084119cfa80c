// SPDX-License-Identifier: GPL-2.0
/* Sending many randomly garbled requests, each of which must apply wholly or not at all. */

#include "outcome.h"
#include "storm.h"

/* These headers are never garbled, so that the request still goes to the family under test. */
#define HEADERS_LEN	(NLMSG_HDRLEN + 4)

static void garble(void)
{
	u32 len = request->nlmsg_len - HEADERS_LEN;
	u8 *byte = (u8 *)request + HEADERS_LEN + random() % len;

	switch (random() % 4) {
	case 0:
		*byte ^= 1 << random() % 8;
		break;
	case 1:
		*byte += random() % 9 - 4;
		break;
	case 2:
		*byte = random();
		break;
	default:
		request->nlmsg_len -= random() % (len < 12 ? len : 12);
	}
}

void run_storm(void (*build)(void), void (*check)(void))
{
	int rounds = env_long("WEIR_LONG", 0) ? 1000 : 200;
	long seed = env_long("WEIR_SEED", 1);
	int refused = 0;

	srandom(seed);
	for (int round = 0; round < rounds; round++) {
		build();
		step("seed %ld, round %d", seed, round);
		nest_end_all();
		while (random() % 2)
			garble();
		if (expect_all_or_nothing())
			refused++;
		else
			check();
	}
	ksft_print_msg("seed %ld: %d of %d requests were refused\n", seed, refused, rounds);
	expect(refused && refused < rounds);
}
