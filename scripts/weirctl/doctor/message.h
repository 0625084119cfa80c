/* SPDX-License-Identifier: GPL-2.0 */
/* What doctor and its listener say to each other. Anyone may have written it. */
#ifndef WEIRCTL_DOCTOR_MESSAGE_H
#define WEIRCTL_DOCTOR_MESSAGE_H

#include "doctor/end.h"

/* What became of the RoCE probes, as the listener's netdev saw it */
struct arrival {
	bool watched;
	bool seen;
	uint8_t tos;
};

struct answer {
	struct end end;
	struct arrival arrival;
};

/* Each takes a connected socket that does not block. It returns NULL, or what went wrong. */
const char *question_send(int fd, uint64_t deadline);
const char *question_receive(int fd, uint64_t deadline);
const char *answer_send(int fd, uint64_t deadline, const struct answer *answer);
const char *answer_receive(int fd, uint64_t deadline, struct answer *answer);

#endif
