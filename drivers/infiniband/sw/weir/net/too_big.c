// SPDX-License-Identifier: GPL-2.0
/*
 * Parsing an ICMP "too big" error into a report for the port that sent the packet.
 *
 * UDP first asks a tunnel whether it knows the quoted packet (encap_err_lookup), and
 * delivers the error only after it has lowered the route's MTU for other protocols. The
 * MTU should be lowered only if we accept the error, so all the work is done in the
 * first step.
 */

#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "net/too_big.h"
#include "proto/icrc.h"
#include "proto/psn.h"

#define BTH_QPN		4
#define BTH_PSN		8

/* The ICMP header has been pulled, and the skb's headers are the quoted ones. */
static const void *icmp_header(const struct sk_buff *skb)
{
	return skb->data - sizeof(struct icmphdr);
}

static void read_ipv4(struct weir_too_big *report, const struct sk_buff *skb)
{
	const struct icmphdr *icmp = icmp_header(skb);
	const struct iphdr *ip = ip_hdr(skb);
	struct in6_addr saddr;

	if (icmp->type != ICMP_DEST_UNREACH || icmp->code != ICMP_FRAG_NEEDED)
		return;

	ipv6_addr_set_v4mapped(ip->saddr, &saddr);
	ipv6_addr_set_v4mapped(ip->daddr, &report->daddr);
	report->gid = weir_gid_for_input(report->net, &saddr, IPCB(skb)->iif);
	report->mtu = ntohs(icmp->un.frag.mtu);
	report->ip_id = ntohs(ip->id);
}

static void read_ipv6(struct weir_too_big *report, const struct sk_buff *skb)
{
	const struct icmp6hdr *icmp = icmp_header(skb);
	const struct ipv6hdr *ip6 = ipv6_hdr(skb);

	if (icmp->icmp6_type != ICMPV6_PKT_TOOBIG || ipv6_addr_v4mapped(&ip6->saddr))
		return;

	report->daddr = ip6->daddr;
	report->gid = weir_gid_for_input(report->net, &ip6->saddr, IP6CB(skb)->iif);
	report->mtu = ntohl(icmp->icmp6_mtu);
}

static void read_bth(struct weir_too_big *report, const struct sk_buff *skb)
{
	u8 bth[WEIR_BTH_LEN];

	if (skb_copy_bits(skb, skb_transport_offset(skb) + WEIR_UDP_LEN, bth, sizeof(bth)))
		return;

	report->has_bth = true;
	report->opcode = bth[0];
	report->qpn = get_unaligned_be32(bth + BTH_QPN) & WEIR_QPN_MASK;
	report->psn = get_unaligned_be32(bth + BTH_PSN) & WEIR_PSN_MASK;
}

/* Return false if no genuine router could have sent this error. */
static bool read_quote(struct weir_too_big *report, const struct sk_buff *skb, bool ipv4)
{
	unsigned int ip_len = ipv4 ? WEIR_IPV4_LEN : WEIR_IPV6_LEN;
	const struct udphdr *udp = udp_hdr(skb);

	if (report->mtu < (ipv4 ? IPV4_MIN_MTU : IPV6_MIN_MTU) ||
	    report->mtu >= ip_len + ntohs(udp->len))
		return false;

	report->room = report->mtu - ip_len - WEIR_UDP_LEN;
	report->sport = ntohs(udp->source);
	read_bth(report, skb);
	return report->has_bth || ipv4;
}

/*
 * The socket's encap_err_lookup. The route learns the MTU if this returns 0; on some
 * kernels it always does.
 */
int weir_icmp_input(struct sock *sk, struct sk_buff *skb)
{
	struct weir_too_big report = { .net = sock_net(sk) };
	bool ipv4 = sk->sk_family == AF_INET;
	struct weir_port *port;

	lockdep_assert_in_softirq();

	if (ipv4)
		read_ipv4(&report, skb);
	else
		read_ipv6(&report, skb);
	if (!report.gid || udp_hdr(skb)->dest != htons(ROCE_V2_UDP_DPORT))
		return -ENOENT;

	port = report.gid->port;
	if (read_quote(&report, skb, ipv4) && port->too_big(port, &report))
		return 0;

	weir_count(port, WEIR_ICMP_IGNORED);
	return -ENOENT;
}
