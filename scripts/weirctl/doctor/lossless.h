/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that a port's PFC settings fit its DSCP map, its ECN thresholds and its link. */
#ifndef WEIRCTL_DOCTOR_LOSSLESS_H
#define WEIRCTL_DOCTOR_LOSSLESS_H

#include "doctor/host.h"
#include "doctor/settings.h"

/* The user named no DSCP. */
#define ANY_DSCP	(-1)

/* A round trip that any swdcb port's headroom allows for, in us */
#define SHORT_LINK_RTT	2000

/* The DSCP that RoCE data is most likely to have on this netdev */
unsigned int likely_dscp(const struct qos *qos);

/*
 * The DSCP that a program really sends with if it asks the weir device @dev for @dscp.
 * The device's default replaces 0 and ANY_DSCP. @dev may be "", and the result may be
 * ANY_DSCP.
 */
int dscp_in_use(const char *dev, int dscp);

/* Checks each DCB netdev. The delay of the netdev @measured is left to check_delay(). */
void check_ports(const struct rdma_host *host, int dscp, const char *measured);

/* @rtt is the round trip of the netdev's own link, in us. */
void check_delay(const struct qos *qos, uint32_t rtt);

#endif
