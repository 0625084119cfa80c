// SPDX-License-Identifier: GPL-2.0
/*
 * The lower device's rx_handler. It consumes MAC control frames, and passes all others
 * up the stack as the port's, either directly or through the rxq.
 */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "classify.h"
#include "origin.h"

static int parse_control(const struct sk_buff *skb, struct swdcb_pause *pause)
{
	unsigned int len = min(skb->len, (unsigned int)ETH_ZLEN - ETH_HLEN);
	u8 frame[ETH_ZLEN];

	if (skb_vlan_tag_present(skb) || skb_copy_bits(skb, 0, frame + ETH_HLEN, len))
		return -EBADMSG;

	memcpy(frame, eth_hdr(skb), ETH_HLEN);
	return swdcb_frame_parse(pause, frame, ETH_HLEN + len);
}

static void receive_control(struct swdcb_port *port, struct sk_buff *skb)
{
	struct swdcb_pause pause;
	int err = parse_control(skb, &pause);

	if (err) {
		swdcb_count(port, err == -EOPNOTSUPP ? SWDCB_RX_PAUSE_UNSUPPORTED :
						       SWDCB_RX_PAUSE_MALFORMED);
		kfree_skb_reason(skb, SKB_DROP_REASON_UNHANDLED_PROTO);
		return;
	}

	consume_skb(skb);
	swdcb_count(port, SWDCB_RX_PAUSE_FRAMES);
	if (swdcb_config(port)->boundary)
		swdcb_count(port, SWDCB_RX_PAUSE_BOUNDARY);
	swdcb_egress_handle_pause(port, &pause);
}

static void assign_skb_to_port(struct swdcb_port *port, struct sk_buff *skb)
{
	const u8 *to = eth_hdr(skb)->h_dest;

	skb->dev = port->dev;
	swdcb_origin_set(skb, port);
	if (!is_multicast_ether_addr(to))
		skb->pkt_type = ether_addr_equal_64bits(to, port->dev->dev_addr) ?
				PACKET_HOST : PACKET_OTHERHOST;

	/* After a veth the skb is still charged to its sender's socket, on another "host". */
	skb_orphan(skb);
}

rx_handler_result_t swdcb_receive(struct sk_buff **pskb)
{
	struct swdcb_port *port = rcu_dereference((*pskb)->dev->rx_handler_data);
	const struct swdcb_config *config = swdcb_config(port);
	struct sk_buff *skb = *pskb;
	int prio;

	if (unlikely(skb->pkt_type == PACKET_LOOPBACK))
		return RX_HANDLER_PASS;

	skb = skb_share_check(skb, GFP_ATOMIC);
	if (unlikely(!skb || !netif_running(port->dev))) {
		swdcb_count(port, SWDCB_RX_OTHER_DISCARD);
		kfree_skb_reason(skb, SKB_DROP_REASON_DEV_READY);
		return RX_HANDLER_CONSUMED;
	}
	if (skb->protocol == htons(ETH_P_PAUSE)) {
		receive_control(port, skb);
		return RX_HANDLER_CONSUMED;
	}

	assign_skb_to_port(port, skb);
	prio = swdcb_classify(config, skb, skb->protocol, 0).prio;
	swdcb_count_prio(port, prio, SWDCB_RX_PACKETS, swdcb_skb_packets(skb));
	swdcb_count_prio(port, prio, SWDCB_RX_BYTES, ETH_HLEN + skb->len);

	if (config->rx.rate || config->lossless & BIT(prio)) {
		swdcb_rxq_enqueue(port, skb, prio);
		return RX_HANDLER_CONSUMED;
	}
	*pskb = skb;
	return RX_HANDLER_ANOTHER;
}
