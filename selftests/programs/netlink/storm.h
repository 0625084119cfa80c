/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that are garbled at random. */
#ifndef NETLINK_STORM_H
#define NETLINK_STORM_H

/* @build makes a request that is mostly valid. @check runs after each request that succeeds. */
void run_storm(void (*build)(void), void (*check)(void));

#endif
