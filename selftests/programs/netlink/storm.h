/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that are garbled at random. */
#ifndef NETLINK_STORM_H
#define NETLINK_STORM_H

/* @build makes a request that is more or less valid. @check follows each that is taken. */
void storm(void (*build)(void), void (*check)(void));

#endif
