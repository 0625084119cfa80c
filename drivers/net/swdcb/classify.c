// SPDX-License-Identifier: GPL-2.0
/*
 * Parse a frame's headers, and look its priority up in the APP table. Each hop does
 * this anew, because skb->priority does not survive: veth clears it, and IPv4
 * forwarding sets it from the legacy TOS bits.
 */

#include <linux/if_vlan.h>
#include <net/dsfield.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "classify.h"

#define ROCE_PORT	4791
#define MAX_TAGS	2
#define DSCP_SHIFT	2
#define PCP_DEI		8

struct parser {
	const struct sk_buff *skb;
	int offset;
	u8 protocol;		/* of the L4 header at @offset, or IPPROTO_NONE */
	struct swdcb_headers headers;
};

static int pcp_of(u16 tci)
{
	return tci >> VLAN_PRIO_SHIFT | (tci & VLAN_CFI_MASK ? PCP_DEI : 0);
}

static void parse_tags(struct parser *p, __be16 type)
{
	const struct vlan_hdr *tag;
	struct vlan_hdr buf;
	int n;

	if (skb_vlan_tag_present(p->skb))
		p->headers.pcp = pcp_of(skb_vlan_tag_get(p->skb));

	for (n = 0; n < MAX_TAGS && eth_type_vlan(type); n++) {
		tag = skb_header_pointer(p->skb, p->offset, sizeof(buf), &buf);
		if (!tag)
			break;
		if (p->headers.pcp == SWDCB_ABSENT)
			p->headers.pcp = pcp_of(ntohs(tag->h_vlan_TCI));
		type = tag->h_vlan_encapsulated_proto;
		p->offset += sizeof(buf);
	}
	p->headers.ethertype = ntohs(type);
}

/* Only the first fragment has ports. Ignore them, so that all fragments get one priority. */
static void parse_ipv4(struct parser *p)
{
	const struct iphdr *ip;
	struct iphdr buf;

	ip = skb_header_pointer(p->skb, p->offset, sizeof(buf), &buf);
	if (!ip || ip->ihl < sizeof(*ip) / 4)
		return;

	p->headers.dscp = ipv4_get_dsfield(ip) >> DSCP_SHIFT;
	p->offset += ip->ihl * 4;
	if (!ip_is_fragment(ip))
		p->protocol = ip->protocol;
}

static void parse_ipv6(struct parser *p)
{
	const struct ipv6hdr *ip6;
	struct ipv6hdr buf;
	__be16 fragment;
	u8 protocol;

	ip6 = skb_header_pointer(p->skb, p->offset, sizeof(buf), &buf);
	if (!ip6)
		return;

	p->headers.dscp = ipv6_get_dsfield(ip6) >> DSCP_SHIFT;
	protocol = ip6->nexthdr;
	p->offset = ipv6_skip_exthdr(p->skb, p->offset + sizeof(buf), &protocol,
				     &fragment);
	if (p->offset >= 0 && !fragment)
		p->protocol = protocol;
}

static void parse_port(struct parser *p)
{
	const __be16 *port;
	__be16 buf;

	p->headers.stream = p->protocol == IPPROTO_TCP || p->protocol == IPPROTO_SCTP;
	if (!p->headers.stream && p->protocol != IPPROTO_UDP &&
	    p->protocol != IPPROTO_DCCP)
		return;

	port = skb_header_pointer(p->skb, p->offset + offsetof(struct udphdr, dest),
				  sizeof(buf), &buf);
	if (port)
		p->headers.port = ntohs(*port);
}

/* @type is the frame's outer EtherType, and @offset is where its Ethernet header ends. */
struct swdcb_class swdcb_classify(const struct swdcb_config *config,
				  const struct sk_buff *skb, __be16 type, int offset)
{
	struct parser p = {
		.skb		= skb,
		.offset		= offset,
		.protocol	= IPPROTO_NONE,
		.headers.pcp	= SWDCB_ABSENT,
		.headers.dscp	= SWDCB_ABSENT,
		.headers.port	= SWDCB_ABSENT,
	};

	parse_tags(&p, type);
	if (p.headers.ethertype == ETH_P_IP)
		parse_ipv4(&p);
	else if (p.headers.ethertype == ETH_P_IPV6)
		parse_ipv6(&p);
	parse_port(&p);

	return (struct swdcb_class) {
		.prio	= swdcb_apps_match(&config->apps, &p.headers),
		.capped	= config->roce_rate && p.protocol == IPPROTO_UDP &&
			  p.headers.port == ROCE_PORT,
	};
}
