/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_NATIVE_ROCE_H
#define WEIR_NATIVE_ROCE_H

#include <linux/netdevice.h>

int weir_native_roce_check(struct net_device *netdev);

#endif
