/* SPDX-License-Identifier: GPL-2.0 */
/* The other end's view, over TCP. Its port has RoCE's number, which is UDP's. */
#ifndef WEIRCTL_DOCTOR_LISTENER_H
#define WEIRCTL_DOCTOR_LISTENER_H

#include "doctor/message.h"

/* Answers @peer once, or ends the program after @timeout_ms. */
void listener_run(const struct in6_addr *peer, uint32_t timeout_ms);

/* Returns NULL, or why there is no answer. Sets *@alive if the host itself has spoken. */
const char *listener_ask(const struct in6_addr *source, const struct in6_addr *peer,
			 struct answer *answer, bool *alive);

#endif
