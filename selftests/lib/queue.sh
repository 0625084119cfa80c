# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Stock queueing disciplines that make a port slow, lossy or marking.

# add_bottleneck ROUTER-PORT: limits the port to 200 Mb/s, and marks with ECN as a switch does.
add_bottleneck()
{
	tc -n "$NS_R" qdisc add dev "$1" root handle 1: tbf rate 200mbit burst 16k limit 400k &&
		defer tc -n "$NS_R" qdisc del dev "$1" root &&
		tc -n "$NS_R" qdisc add dev "$1" parent 1:1 handle 2: red ecn limit 400k \
			min 30k max 120k avpkt 1000 burst 60 probability 0.1 bandwidth 200mbit
}

# impair ROUTER-PORT NETEM-OPTION...: applies netem to RoCE only, so that a test's TCP
# and ARP are spared.
impair()
{
	local port=$1

	shift
	tc -n "$NS_R" -batch - <<-EOF || return
	qdisc add dev $port root handle 1: prio
	qdisc add dev $port parent 1:3 handle 2: netem limit 100000 $*
	filter add dev $port parent 1: protocol ip pref 1 u32 match ip dport 4791 0xffff flowid 1:3
	filter add dev $port parent 1: protocol ipv6 pref 2 u32 match ip6 dport 4791 0xffff flowid 1:3
	filter add dev $port parent 1: protocol all pref 3 u32 match u32 0 0 flowid 1:1
	EOF
	defer tc -n "$NS_R" qdisc del dev "$port" root
}

# change_impairment ROUTER-PORT NETEM-OPTION...: keeps the packets in the queue.
change_impairment()
{
	tc -n "$NS_R" qdisc change dev "$1" parent 1:3 handle 2: netem limit 100000 "${@:2}"
}

# qdisc_counter NAMESPACE NETDEV KIND NAME
qdisc_counter()
{
	tc -n "$1" -j -s qdisc show dev "$2" | jq -e ".[] | select(.kind == \"$3\").$4"
}
