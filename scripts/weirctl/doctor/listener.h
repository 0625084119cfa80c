/* SPDX-License-Identifier: GPL-2.0 */
/*
 * "weirctl doctor listen" and its client. The listener sends its host's settings to the
 * peer over TCP, on the port number that RoCE uses for UDP.
 */
#ifndef WEIRCTL_DOCTOR_LISTENER_H
#define WEIRCTL_DOCTOR_LISTENER_H

#include "doctor/message.h"

/* Answers @peer once, or exits after @timeout_ms. */
void listener_run(const struct in6_addr *peer, uint32_t timeout_ms);

/* Returns NULL, or why there is no answer. Sets *@alive if the peer accepted or refused TCP. */
const char *listener_ask(const struct in6_addr *source, const struct in6_addr *peer,
			 struct answer *answer, bool *alive);

#endif
