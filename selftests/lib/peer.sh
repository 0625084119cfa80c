# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2153
# A network whose other host is a second machine, which runs stock rxe:
#
#	this initial namespace - router - cable - peer
#
# The lab sets WEIR_PEER to the ADDRESS/PORT of scripts/lab/guest/agent in the peer, and
# WEIR_PEER_NETDEV to the name that the cable has at both ends. The variables are those
# of topology.sh, but here `on_a` and `on_b` can run shell functions too.

# The variables that a function sees when it runs in the peer.
PEER_VARIABLES=(TMP DEFERRED PATIENCE IP{4,6}_{A,B})
PEER_IS=B

# on_peer COMMAND...: runs a program or a function in the peer. The output appears when
# the command ends.
on_peer()
{
	local script=${*@Q}

	if [ "$(type -t "$1")" = function ]; then
		script="$(declare -p "${PEER_VARIABLES[@]}" && declare -f)
			set -e -o pipefail; shopt -s inherit_errexit; $script"
	fi
	run_in_peer "$script"
}

# run_in_peer SCRIPT
run_in_peer()
{
	local socket rc=0

	exec {socket}<>"/dev/tcp/$WEIR_PEER" || return
	printf '%s\0' "$1" >&"$socket"
	awk 'BEGIN { status = 255 }
		/^1/ { print substr($0, 2) }
		/^2/ { print substr($0, 2) >"/dev/stderr" }
		/^=/ { status = substr($0, 2) }
		END { exit status }' <&"$socket" || rc=$?
	exec {socket}>&-
	return "$rc"
}

# on_host A|B COMMAND...
on_host()
{
	if [ "$1" = "$PEER_IS" ]; then
		on_peer "${@:2}"
	else
		"${@:2}"
	fi
}

on_a()
{
	on_host A "$@"
}

on_b()
{
	on_host B "$@"
}

peer_answers()
{
	on_peer true 2>/dev/null
}

set_up_peer()
{
	name_init_netns host
	ip link set "$1" down
	sysctl -qw "net.ipv6.conf.$1.accept_dad=0"
	configure host "$1" "$IP4_B" "$IP6_B" "$2" "$3"
	defer ip address flush dev "$1"
	TYPE=rxe add_link host "$4" "$1"
	wait_for 20 gid_index host "$4" "$IP4_B"
	wait_for 20 gid_index host "$4" "$IP6_B"
	# rxe fails its first accept behind a router unless it knows that neighbour.
	ping -q -c 1 -w 10 "$2" >&2
	ping -q -c 1 -w 10 "$3" >&2
}

add_cabled_router()
{
	IP4_A=192.0.2.1 IP6_A=2001:db8:a::1 IP4_RA=192.0.2.254 IP6_RA=2001:db8:a::fe
	IP4_B=198.51.100.1 IP6_B=2001:db8:b::1 IP4_RB=198.51.100.254 IP6_RB=2001:db8:b::fe
	IF_B=$WEIR_PEER_NETDEV IF_RB=$WEIR_PEER_NETDEV DEV_B=rxe_peer

	add_netns "$NS_R" &&
		on_r sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 &&
		add_veth "$NS_A" "$IF_A" "$NS_R" "$IF_RA" &&
		ip link set "$IF_RB" netns "$NS_R" && defer on_r ip link set "$IF_RB" netns $$ &&
		configure "$NS_R" "$IF_RA" "$IP4_RA" "$IP6_RA" &&
		configure "$NS_R" "$IF_RB" "$IP4_RB" "$IP6_RB"
}

# A is this machine and B the peer, until `peer_as` says otherwise.
topo_peer()
{
	local gids

	[ -n "${WEIR_PEER:-}" ] || skip_all "needs a second machine with rxe, as the lab gives"
	wait_for 300 peer_answers || bail "the peer does not answer"
	{
		on_peer mkdir "$TMP" && defer on_peer rm -r "$TMP" && defer on_peer run_deferred &&
			name_init_netns "$NS_A" && add_cabled_router &&
			configure "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" "$IP4_RA" "$IP6_RA" &&
			# netem would drop a batch whole.
			ethtool -K "$IF_A" tx-udp-segmentation off &&
			add_link "$NS_A" "$DEV_A" "$IF_A" &&
			GID4_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP4_A") &&
			GID6_A=$(wait_for 20 gid_index "$NS_A" "$DEV_A" "$IP6_A") &&
			gids=$(on_peer set_up_peer "$IF_B" "$IP4_RB" "$IP6_RB" "$DEV_B" 2>"$TMP/log") &&
			GID4_B=${gids%$'\n'*} GID6_B=${gids#*$'\n'} &&
			introduce_neighbours "$IP4_B" "$IP6_B"
	} || bail "cannot build the network to the peer: $(cat "$TMP/log")"
	DEV_HERE=$DEV_A PORT_HERE=$IF_RA PORT_PEER=$IF_RB
}

# peer_as client|server COMMAND...: gives the peer that role for one check. The client
# is always A, so "client" swaps the variables of A and B.
peer_as()
{
	local name a b

	if [ "$1" = client ]; then
		PEER_IS=A
		for name in IP4_ IP6_ GID4_ GID6_ DEV_ IF_ IF_R; do
			a=${name}A b=${name}B
			read -r "${a?}" "${b?}" <<<"${!b} ${!a}"
		done
	fi
	"${@:2}"
}

# lossy COMMAND...: 1 % of RoCE packets are lost each way while it runs.
lossy()
{
	local port seeded

	# The losses are seeded if tc can do that, so that no run happens to lose nothing.
	seeded=$(tc qdisc add netem help 2>&1 | grep -w seed) || true
	impair "$IF_RA" loss 1% ${seeded:+seed 1}
	impair "$IF_RB" loss 1% ${seeded:+seed 2}
	"$@"
	for port in "$IF_RA" "$IF_RB"; do
		expect "packets lost on $port" "$(qdisc_counter "$NS_R" "$port" netem drops)" -gt 0
	done
}
