/* SPDX-License-Identifier: GPL-2.0 */
/* GRO for packets that have no UDP checksum. */
#ifndef WEIR_NET_OWN_GRO_H
#define WEIR_NET_OWN_GRO_H

struct sock;

void weir_own_gro_attach(struct sock *sk);

#endif
