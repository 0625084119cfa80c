# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2153
# Overrides ends.sh, to use two hosts in place of one guest. A is this host, and B is reached
# by the remote shell in REMOTE. Their netdevs, addresses and routes are used as they are.

# shellcheck source=selftests/lib/peer.sh
. "$SELFTESTS/lib/peer.sh"

PEER_VARIABLES=(TMP DEFERRED TYPE WEIR_KO IP4_B NQN NVMET)

# The command goes on standard input, since a login shell might not understand bash's quoting.
run_in_peer()
{
	local shell

	read -ra shell <<<"$REMOTE"
	"${shell[@]}" bash -s <<<"{ $1; } </dev/null"
}

at_b()
{
	on_peer "$@"
}

# stoppable COMMAND...: neither ^C nor a lost connection reaches a program under
# timeout(1), so this records the program's PID for stop_programs.
stoppable()
{
	local rc=0

	"$@" &
	: >"$TMP/running.$!"
	wait $! || rc=$?
	rm -f "$TMP/running.$!"
	return "$rc"
}

stop_programs()
{
	local file

	for file in "$TMP"/running.*; do
		[ -e "$file" ] || continue
		rm -f "$file"
		if kill "${file##*.}" 2>/dev/null; then
			wait_for 30 has_exited "${file##*.}"
		fi
	done
}

on_a()
{
	stoppable "$@"
}

on_b()
{
	on_peer stoppable "$@"
}

# Programs are stopped before a scope's other cleanup, because they hold the devices open.
leave_scope()
{
	set +e
	stop_programs
	on_peer stop_programs
	run_deferred
	on_peer run_deferred
}

# check_host NETDEV ADDRESS: prints the netdev's MTU.
check_host()
{
	local tool

	[ "$EUID" = 0 ] || fail "$HOSTNAME: needs root"
	for tool in ip ss rdma ping ib_send_bw iperf3; do
		command -v "$tool" >/dev/null || fail "$HOSTNAME: needs $tool"
	done
	[[ $(ip -4 -o address show dev "$1") = *" inet $2/"* ]] ||
		fail "$HOSTNAME: $1 has no address $2"
	[[ ! -d /sys/module/rdma_weir && ! -d /sys/module/rdma_rxe ]] ||
		fail "$HOSTNAME: unload rdma_weir and rdma_rxe first, since they must take turns"
	cat "/sys/class/net/$1/mtu"
}

prepare_hosts()
{
	local here there

	IF_A=${HERE%/*} IP4_A=${HERE#*/} IF_B=${THERE%/*} IP4_B=${THERE#*/}
	here=$(check_host "$IF_A" "$IP4_A")
	on_peer true || fail "'$REMOTE' gives no shell on the other host"
	there=$(on_peer check_host "$IF_B" "$IP4_B")
	MTU=$((here < there ? here : there))

	on_peer mkdir -m 700 "$TMP"
	defer on_peer rm -r "$TMP"
	defer on_peer run_deferred
	name_init_netns "$NS_A"
	on_peer name_init_netns "$NS_B"
	on_peer load_core_for_scope
	record about "The other: $(on_peer describe_machine). MTU $MTU."
}

in_namespaces()
{
	:
}

in_init_net()
{
	:
}
