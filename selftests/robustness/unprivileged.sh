#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A program with no privilege harms only itself, and pays for what it uses.
# lab: stress

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/inject.sh
. "$SELFTESTS/lib/inject.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)
# This runs a command as root in namespaces of its own, which any user may do.
OWN_ROOT=("${NOBODY[@]}" unshare --map-root-user --net)
PORT=weir-port DEV=weir_own

# refused WHY COMMAND...: it fails, with a message that matches WHY.
refused()
{
	local text

	! text=$("${@:2}" 2>&1) || fail "it was allowed: ${*:2}"
	[[ $text =~ $1 ]] || fail "${*:2}: $text"
}

# Adds an RDMA device on a swdcb port, in the initial namespace.
add_own_device()
{
	modprobe -q dummy || skip "this kernel has no dummy"
	load_swdcb
	defer ip link del weir-lower
	ip -batch - <<-EOF
	link add weir-lower type dummy
	link add link weir-lower name $PORT type swdcb
	EOF
	rdma link add "$DEV" type weir netdev "$PORT"
	defer rdma link del "$DEV"
}

all_settings()
{
	weirctl cc show dev "$DEV"
	weirctl port show dev "$PORT"
	weirctl qos show dev "$PORT"
	rdma -b - <<-EOF
	link show
	statistic qp mode
	EOF
}

settings()
{
	local before parameter denied='not permitted|CAP_NET_ADMIN'

	before=$(all_settings)
	refused "$denied" "${NOBODY[@]}" weirctl cc set dev "$DEV" dcqcn off
	refused "$denied" "${OWN_ROOT[@]}" weirctl cc set dev "$DEV" dcqcn off
	refused "$denied" "${NOBODY[@]}" weirctl port set dev "$PORT" rate 1mbit
	refused "$denied" "${NOBODY[@]}" weirctl qos set dev "$PORT" pfc 3
	refused "($denied).*($denied).*($denied).*($denied)" \
		"${NOBODY[@]}" rdma -f -b - <<-EOF
	link add weir_other type weir netdev weir-lower
	dev set $DEV name weir_other
	statistic qp set link $DEV/1 auto type on
	link delete $DEV
	EOF
	refused "$denied" "${OWN_ROOT[@]}" rdma link delete "$DEV"
	expect "the settings" "$(all_settings)" = "$before"

	for parameter in /sys/module/{rdma_weir,swdcb}/parameters/*; do
		[ -f "$parameter" ]
		refused 'Permission denied' "${NOBODY[@]}" tee "$parameter" <<<1
	done
}

# open_interfaces NODE: prints the interfaces through which the device can be reached.
# This runs as the user nobody.
open_interfaces()
{
	{ : <>"$1"; } 2>/dev/null && echo -n "uverbs "
	[ -e "/sys/class/infiniband/$DEV" ] && echo -n "sysfs "
	[[ $(rdma link show) = *$DEV* ]] && echo -n "rdma "
	[[ $(weirctl cc show) = *$DEV* ]] && echo -n "dump "
	weirctl cc show dev "$DEV" &>/dev/null && echo -n "get "
	echo tried
}

interfaces_for()
{
	local node

	for node in /sys/class/infiniband_verbs/uverbs*; do
		[ "$(<"$node/ibdev")" != "$DEV" ] || break
	done
	"$@" "${NOBODY[@]}" bash -c "DEV=$DEV; $(declare -f open_interfaces)
		open_interfaces /dev/infiniband/${node##*/}"
}

exclusive()
{
	local mode

	read -r _ mode _ < <(rdma system show)
	if [ "$mode" = shared ]; then
		# The core refuses this while another namespace exists, and a deleted
		# one takes a while to go.
		wait_for 20 rdma system set netns exclusive ||
			skip "other namespaces exist, so the mode cannot change"
		defer wait_for 20 rdma system set netns shared
	fi
	ip netns add "$NS_A"
	defer ip netns del "$NS_A"
	expect "at home" "$(interfaces_for env)" = "uverbs sysfs rdma dump get tried"
	expect "from outside" "$(interfaces_for on_a)" = tried
}

# with_own_device COMMAND...
with_own_device()
{
	add_own_device
	"$@"
}

# slow_down NAMESPACE NETDEV: keeps packets in flight, and loses some of one traffic class.
slow_down()
{
	tc -n "$1" -batch - <<-EOF
	qdisc add dev $2 root handle 1: prio
	qdisc add dev $2 parent 1:2 netem limit 100000 delay 200us
	qdisc add dev $2 parent 1:3 netem limit 100000 delay 200us loss 5%
	filter add dev $2 parent 1: protocol ip u32 match ip tos 0x20 0xfc flowid 1:3
	EOF
}

resources_are()
{
	[ "$(rdma resource show)" = "$1" ]
}

scribble()
{
	local before

	[ -z "${WEIR_LONG:-}" ] || export VERBS_EPISODES=3000 VERBS_KILLS=40
	before=$(rdma resource show)
	verbs 4 scribble
	wait_for 30 resources_are "$before"
}

charging()
{
	export VERBS_CGROUP=$TMP/cgroup

	mount_cgroups "$VERBS_CGROUP"
	echo +memory >"$VERBS_CGROUP/cgroup.subtree_control" ||
		skip "cgroup v2 has no memory controller"
	verbs 4 charging "$1"
}

begin_test setpriv unshare weirctl
[ "$TYPE" = weir ] || skip_all "$TYPE makes none of these promises"
ktap_set_plan 9
check "it changes no setting" with_own_device settings
check "in exclusive mode it reaches no other namespace's device" with_own_device exclusive

topo_direct
{ slow_down "$NS_A" "$IF_A" && slow_down "$NS_B" "$IF_B"; } || bail "cannot build a slow network"
check "scribbling on its rings, or being killed, harms nobody else" scribble
check "nor does deregistering, unmapping or forking under traffic" verbs 4 in_use
check "others' keys and AHs are of no use, and keys show no pattern" verbs 4 foreign
check "bad responses and mappings are refused, and rings come clean" verbs 4 responses
check "long queues are resized, flushed and worked off in order" verbs 4 long_queues
check "its kernel memory is charged to it until it dies" charging charges
check "a limit on its memory stops only it" with_reports_of_no_memory charging limit
ktap_finished
