/* SPDX-License-Identifier: GPL-2.0 */
/* All that is measured of the path to the peer. It is judged in path.c. */
#ifndef WEIRCTL_DOCTOR_SURVEY_H
#define WEIRCTL_DOCTOR_SURVEY_H

#include "doctor/icmp.h"
#include "doctor/message.h"

struct survey {
	/* Given */
	struct in6_addr peer;
	struct route route;
	struct end here;
	uint8_t tos;		/* as RoCE data has it */
	uint32_t packet_size;	/* the largest that the active MTU makes; 0 if not known */

	/* By ping */
	bool may_ping;
	struct reply ping;	/* the fastest echo, else an error */
	struct reply marked;	/* to a ping with @tos */
	uint32_t link_rtt;	/* in us, if this end has PFC; 0 if not known */
	uint32_t passes;	/* the largest packet that did, up to @packet_size; else 0 */
	struct reply too_big;	/* the last such error */

	/* By probe */
	int probe_error;	/* an errno of this host */
	struct reply refusal;
	struct reply dscp_changed;	/* from the first router that saw it so */
	struct reply ecn_cleared;

	int cm;			/* of cm_ask(), if this end has a device */

	/* From the listener */
	bool tcp_alive;
	const char *no_answer;	/* why, or NULL if there is one */
	struct answer answer;
};

void survey_take(struct survey *survey);

bool dscp_differs(uint8_t sent, uint8_t seen);
bool ecn_is_lost(uint8_t sent, uint8_t seen);

#endif
