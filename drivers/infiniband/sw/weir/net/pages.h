/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for packets that are being sent. Bottom halves must be off. */
#ifndef WEIR_NET_PAGES_H
#define WEIR_NET_PAGES_H

#include <linux/skbuff.h>

void weir_pages_exit(void);
void weir_pages_lock(void);
void weir_pages_unlock(void);

/* These need weir_pages_lock(). */
struct sk_buff *weir_pages_new_skb(unsigned int len);
u8 *weir_pages_find(unsigned int len, unsigned int *room);
void weir_pages_attach(struct sk_buff *skb, unsigned int len);

#endif
