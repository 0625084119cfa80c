/* SPDX-License-Identifier: GPL-2.0 */
/* Whether IPv4 batches may be left to a netdev that offers UDP segmentation. */
#ifndef WEIR_NET_OFFLOAD_H
#define WEIR_NET_OFFLOAD_H

#include "net/port.h"

#define WEIR_NO_GSO_MINUTES	10

bool weir_gso_is_safe(const struct weir_port *port, struct net_device *dev, bool reliable);
bool weir_gso_suspend(struct weir_port *port);

#endif
