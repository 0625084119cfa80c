/* SPDX-License-Identifier: GPL-2.0 */
/* The messages between doctor and its listener. Received messages are untrusted. */
#ifndef WEIRCTL_DOCTOR_MESSAGE_H
#define WEIRCTL_DOCTOR_MESSAGE_H

#include "doctor/end.h"

/* Whether the RoCE probes reached the listener's netdev, and with which traffic class */
struct arrival {
	bool watched;
	bool seen;
	uint8_t tos;
};

struct answer {
	struct end end;
	struct arrival arrival;
};

/* Each takes a connected, non-blocking socket, and returns NULL or an error message. */
const char *question_send(int fd, uint64_t deadline);
const char *question_receive(int fd, uint64_t deadline);
const char *answer_send(int fd, uint64_t deadline, const struct answer *answer);
const char *answer_receive(int fd, uint64_t deadline, struct answer *answer);

#endif
