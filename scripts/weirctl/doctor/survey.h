/* SPDX-License-Identifier: GPL-2.0 */
/* A survey is everything that doctor measures about the path. path.c draws the conclusions. */
#ifndef WEIRCTL_DOCTOR_SURVEY_H
#define WEIRCTL_DOCTOR_SURVEY_H

#include "doctor/icmp.h"
#include "doctor/message.h"

struct survey {
	/* Set by the caller */
	struct in6_addr peer;
	struct route route;
	struct end here;
	uint8_t tos;		/* the traffic class of RoCE data */
	uint32_t packet_size;	/* of a full packet at the active MTU; 0 if not known */

	/* Measured with pings */
	bool may_ping;
	struct reply ping;	/* the fastest echo, else an error */
	struct reply marked;	/* the reply to a ping sent with @tos */
	uint32_t link_rtt;	/* in us, if this end has PFC; 0 if not known */
	uint32_t path_mtu;	/* the largest size echoed, up to @packet_size; or 0 */
	struct reply too_big;	/* the last "packet too big" error */

	/* Measured with RoCE probes */
	int probe_error;	/* the errno, if this host could not send a probe */
	struct reply refusal;
	struct reply dscp_changed;	/* from the first router that saw the change */
	struct reply ecn_cleared;

	int cm;			/* the result of cm_ask(), if this end has a device */

	/* From the listener */
	bool tcp_alive;
	const char *no_answer;	/* why the listener gave no answer, or NULL */
	struct answer answer;
};

void survey_run(struct survey *survey);

bool dscp_differs(uint8_t sent, uint8_t seen);
bool ecn_is_lost(uint8_t sent, uint8_t seen);

#endif
