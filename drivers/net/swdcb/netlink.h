/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SWDCB_NETLINK_H
#define SWDCB_NETLINK_H

#include <linux/types.h>

#include "uapi/swdcb.h"

struct swdcb_port;

int swdcb_netlink_init(void);
void swdcb_netlink_exit(void);
void swdcb_report_events(struct swdcb_port *port, int prio, enum swdcb_dir dir,
			 unsigned long events, const u8 *mac);

#endif
