/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SWDCB_INGRESS_H
#define SWDCB_INGRESS_H

#include "queues.h"

struct swdcb_port;
struct swdcb_status;

struct swdcb_ingress *swdcb_ingress_create(void);
void swdcb_ingress_put(struct swdcb_ingress *ingress);
void swdcb_ingress_start(struct swdcb_port *port);
void swdcb_ingress_stop(struct swdcb_port *port);
void swdcb_ingress_status(struct swdcb_ingress *ingress, int prio,
			  const struct swdcb_config *config, struct swdcb_status *status);
void swdcb_ingress_clear_peaks(struct swdcb_ingress *ingress);

/* Call these with bottom halves off. */
bool swdcb_ingress_charge(struct swdcb_port *port, struct sk_buff *skb);
void swdcb_ingress_release(struct swdcb_skb_cb *cb);
void swdcb_ingress_update(struct swdcb_ingress *ingress);

#endif
