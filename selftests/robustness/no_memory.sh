#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A failed allocation in either module must cause a clean error, or none. The build
# searches the modules' code for calls of allocators, the allocation sites, and this
# test makes each of them fail.
# lab: stress

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/consumer.sh
. "$SELFTESTS/lib/consumer.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/inject.sh
. "$SELFTESTS/lib/inject.sh"
# shellcheck source=selftests/lib/verbs.sh
. "$SELFTESTS/lib/verbs.sh"

SITES=$SELFTESTS/programs/alloc_sites/list
LOWER=weir-lower PORT=weir-port DEV=weir_own
IF_A=to-b IF_B=to-a

# plan_for MODULE:SOURCE:CALLER:CALLEE: sets PLAN to the check that covers this
# allocation site, and the command that reaches the site. A pattern names a caller only
# if the compiler cannot inline it.
plan_for()
{
	case $1 in
	*:pcpu_alloc)				PLAN="spared the kernel has no way to fail it" ;;
	*:__pskb_pull_tail)			PLAN="spared a veth's headers are never in pages" ;;
	*:skb_clone)				PLAN="spared a veth's skbs are never shared" ;;
	*:memdup_user)				PLAN="spared the provider passes nothing to copy" ;;
	*:genl_register_family | *:net/crc.c:* | *:__kmem_cache_create_args | \
	*:alloc_workqueue | *:cc/registry.c:*)
						PLAN="loading" ;;

	swdcb:port.c:swdcb_port_charge_memcg:*)	PLAN="container send_from_container" ;;
	swdcb:origin.c:*)			PLAN="container open_in_container" ;;
	swdcb:port.c:*:kmemdup)			PLAN="setting edit_port" ;;
	swdcb:port.c:* | swdcb:link.c:* | swdcb:ingress.c:*:__kmalloc*)
						PLAN="port add_own_port" ;;
	swdcb:dcb.c:swdcb_dcb_enter_netns:*)	PLAN="setting move_port" ;;
	swdcb:dcb.c:*)				PLAN="setting add_app" ;;
	swdcb:netlink.c:get_port:*)		PLAN="setting show_port" ;;
	swdcb:netlink.c:*)			PLAN="setting lose_event" ;;
	swdcb:egress.c:*)			PLAN="traffic fail_in_traffic 100 3" ;;
	swdcb:ingress.c:*)			PLAN="traffic lose_pauses" ;;

	*:net/pages.c:*alloc_pages*)		PLAN="pages" ;;
	*:napi_build_skb)			PLAN="user user_case 4 post_many" ;;
	*:engine/ooo_queue.c:* | *:engine/responder/receive.c:* | \
	*:engine/requester/complete.c:* | *:engine/responder/digest.c:*)
						PLAN="traffic fail_in_traffic 100 3" ;;
	*:net/prio_txq.c:*:sock_create_kern)	PLAN="spared it is swept, or needs IPv6 off" ;;
	*:link.c:* | *:net/prio_txq.c:* | *:net/socket.c:* | *:verbs/device.c:* | \
	*:weir_id_table_add_at:* | *:weir_alloc_hw_port_stats:*)
						PLAN="device add_own_device" ;;
	*:netlink.c:send_cc_reply:*)		PLAN="setting show_cc" ;;
	*:netlink.c:*)				PLAN="setting edit_cc" ;;
	*:verbs/stats.c:*)			PLAN="setting bind_counter" ;;
	*:uabi/ring.c:*:__kvmalloc* | *:mem/mr.c:* | *:verbs/qp_modify.c:*)
						PLAN="kernel kernel_case dma_rkey" ;;
	*/odp/odp.c:* | */odp/quota.c:*)	PLAN="user user_case 4 reg_odp_mr" ;;
	*/odp/prefetch.c:*)			PLAN="user user_case 4 advise_mr" ;;
	*/fault_queue.c:* | */odp/fault.c:*)	PLAN="paging fail_at_a_miss" ;;
	*:verbs/ah.c:*)				PLAN="kernel kernel_case atomic_address_handle" ;;
	*:vm_insert_page)			PLAN="user user_case 4 map_ring" ;;
	*:rdma_user_mmap_entry_insert)		PLAN="user user_case 4 first_ring" ;;
	*:uabi/ring.c:*)				PLAN="user user_case 4 create_cq" ;;
	*:__xa_alloc_cyclic)			PLAN="user user_case 4 create_ah" ;;
	*:id_table.c:* | *:verbs/mr.c:*)	PLAN="user user_case 4 reg_mr" ;;
	*:weir_sq_grow:*)			PLAN="user user_case 4 post_burst" ;;
	*:engine/[qrs][pq].c:*)			PLAN="user user_case 4 create_qp" ;;
	*:ipv6_dev_mc_inc)			PLAN="user user_case 6 attach_mcast" ;;
	*:net/gid.c:* | *:engine/multicast.c:*)	PLAN="user user_case 4 attach_mcast" ;;
	*)					fail "nothing here reaches $1" ;;
	esac
}

# Writes a file for each check, with a line "NAME MODULE SECTION OFFSET ATTEMPT..." for
# each of its allocation sites.
plan_sites()
{
	local module source caller callee section offset kind attempt name reasons

	while read -r module source caller callee section offset; do
		name=$module:$source:$caller:$callee
		plan_for "$name"
		read -r kind attempt <<<"$PLAN"
		echo "$name $module $section $offset $attempt" >>"$TMP/sites.$kind"
		[ "$kind" != spared ] || reasons+=("not failed: $name: $attempt")
	done <"$SITES"
	note "$(wc -l <"$SITES") sites"
	for name in "${reasons[@]}"; do
		note "$name"
	done
}

# fail_at_sites KIND: runs the attempt of each allocation site of that check, with only
# that site failing.
fail_at_sites()
{
	local sites site words

	mapfile -t sites <"$TMP/sites.$1"
	for site in "${sites[@]}"; do
		read -ra words <<<"$site"
		echo "at ${words[0]}"
		aim_faults "${words[@]:1:3}"
		"${words[@]:4}"
		count_faults
		expect "failures at ${words[0]}" "$FAULTS" -gt 0
	done
	note "${#sites[@]} sites failed"
}

# load NAME FILE [OPTION]: tries to load the module. If that succeeds, the module stays loaded.
load()
{
	[ ! -d "/sys/module/$1" ] || rmmod "$1"
	failing insmod "${@:2}" || [ ! -d "/sys/module/$1" ]
}

# loading NAME FILE [OPTION]: a module that is not loaded has no addresses to aim at, so this
# fails each allocation in turn.
loading()
{
	# The kernel leaks the cache's name if this function fails.
	spare_function sysfs_slab_add
	with_reports_of_no_memory sweep_allocations "$FAR" any 1 load "$@"
}

same_speed()
{
	[ "$(<"/sys/class/net/$PORT/speed")" = "$(<"/sys/class/net/$LOWER/speed")" ]
}

add_own_port()
{
	if failing ip link add link "$LOWER" name "$PORT" up type swdcb; then
		wait_for 2 same_speed
		ip link del "$PORT"
	fi
	[ ! -e "/sys/class/net/$PORT" ]
}

# A container's packet that has to wait in its port is copied. If the copy fails, the
# packet is dropped and counted.
send_from_container()
{
	failing unshare --map-root-user --net sh -ec "
		sysctl -qw net.ipv6.conf.default.disable_ipv6=1
		ip link add $LOWER up type veth peer name $LOWER-peer
		ip link set $LOWER-peer up
		ip link add link $LOWER name $PORT up type swdcb
		weirctl port set dev $PORT rate 1kbit
		$STREAM frames $PORT 0 1 ffffffffffff02000000000188b5 || true
		ethtool -S $PORT"
	expect "drops" "$(awk '/tx_other_discard/ { print $2 }' "$TMP/failing")" = 1
}

# No other container has a port, so this one's number needs new nodes in the table.
open_in_container()
{
	not failing unshare --map-root-user --net sh -ec "
		ip link add $LOWER type veth peer name $LOWER-peer
		ip link add link $LOWER name $PORT type swdcb
		ip link set $PORT up"
	grep -q "Cannot allocate memory" "$TMP/failing"
}

add_own_device()
{
	if failing rdma link add "$DEV" type weir netdev "$PORT"; then
		rdma link del "$DEV"
	fi
	[ ! -e "/sys/class/infiniband/$DEV" ]
}

# unchanged SHOW COMMAND...
unchanged()
{
	local before

	before=$("$1")
	"${@:2}"
	expect "$1" "$("$1")" = "$before"
}

port_settings()
{
	weirctl port show dev "$PORT"
	printf "%s show dev $PORT\n" pfc ets maxrate buffer app | dcb -b -
}

refuse_edits()
{
	not failing weirctl port set dev "$PORT" rate 1mbit
	not failing dcb pfc set dev "$PORT" prio-pfc 3:on
	not failing dcb ets set dev "$PORT" prio-tc 1:1
	not failing dcb maxrate set dev "$PORT" tc-maxrate 0:30mbit
	not failing dcb buffer set dev "$PORT" buffer-size 0:40000
	not failing dcb app add dev "$PORT" dscp-prio 20:2
	not failing dcb app del dev "$PORT" dscp-prio 10:1
}

edit_port()
{
	unchanged port_settings refuse_edits
}

add_app()
{
	unchanged port_settings not failing dcb app add dev "$PORT" dscp-prio 20:2
}

# A port cannot refuse to enter a namespace. It registers its APP entries again after
# the next move.
move_there_and_back()
{
	failing ip link set "$PORT" netns "$NS_A"
	ip -n "$NS_A" link set "$PORT" netns $$ up
}

move_port()
{
	unchanged port_settings move_there_and_back
}

show_port()
{
	not failing weirctl port show dev "$PORT"
}

# The port has no PFC, so a pause frame raises a mismatch event.
lose_event()
{
	weirctl monitor >"$TMP/events" 2>&1 &
	defer stop_process $!
	name_init_netns "weir-init-$$"
	wait_for 20 monitor_listens init
	set_faults "$SLAB" task-filter=N
	"$STREAM" frames "$LOWER-peer" 0 1 "$(pause_frame 1)"
	wait_for 5 grep -q "events were lost" "$TMP/events"
}

cc_settings()
{
	weirctl cc show
}

show_cc()
{
	not failing weirctl cc show dev "$DEV_A"
}

edit_cc()
{
	unchanged cc_settings not failing weirctl cc set dev "$DEV_A" dcqcn off
}

# In the core's resource tracking, QP1's number includes its port.
bind_counter()
{
	not failing rdma statistic qp bind link "$DEV_A/1" lqpn $((1 << 24 | 1))
	expect "counters" "$(rdma statistic qp show)" = ""
}

settings()
{
	dcb app add dev "$PORT" dscp-prio 10:1
	fail_at_sites setting
}

kernel_case()
{
	failing run_case "$1" || true
}

# with_consumer COMMAND...: runs the command with the kernel consumer loaded, and checks
# that the consumer's verbs still work afterwards.
with_consumer()
{
	load_consumer
	"$@"
	run_case dma_rkey
}

# user_case FAMILY PATTERN
user_case()
{
	verbs "$1" no_memory "$2" 3>/dev/null
}

user_verbs()
{
	confine_to_module "$FAR" rdma_weir
	user_case 4 '*'
	# Whether post_many allocates depends on how many skbs the CPU has cached.
	expect "verbs that never failed" "$(sed -n '/post_many/d; /SKIP/p' "$TMP/verbs")" = ""
	count_faults
	note "$FAULTS failures"
}

# add_end NAMESPACE NETDEV IPV4 IPV6: adds a swdcb port on wire-NETDEV.
add_end()
{
	ip -n "$1" -batch - <<-EOF &&
	link set wire-$2 up
	link add link wire-$2 name $2 type swdcb
	EOF
		configure "$@"
}

# A - B, with a port at each end
topo_ports()
{
	IP4_A=192.0.2.1 IP6_A=2001:db8:a::1
	IP4_B=192.0.2.2 IP6_B=2001:db8:a::2

	{
		add_hosts && add_veth "$NS_A" "wire-$IF_A" "$NS_B" "wire-$IF_B" &&
			add_end "$NS_A" "$IF_A" "$IP4_A" "$IP6_A" &&
			add_end "$NS_B" "$IF_B" "$IP4_B" "$IP6_B" && add_links
	} || bail "cannot build the network"
}

# with_impaired_path COMMAND...: makes the data path reach all of its allocations. From A to B,
# packets are lost, duplicated, marked and paused, and a slow mirror keeps clones of them.
with_impaired_path()
{
	on_a weirctl qos set dev "$IF_A" pfc 0
	on_b weirctl qos set dev "$IF_B" pfc 0
	on_a weirctl port set dev "$IF_A" rate 20mbit prio 0 ecn on kmin 1 kmax 1
	on_b weirctl port set dev "$IF_B" rx-rate 10mbit prio 0 xoff 2000 xon 1000
	on_a tc -batch - <<-EOF
	qdisc add dev lo root netem delay 20ms
	qdisc add dev wire-$IF_A root netem delay 1ms loss 3% duplicate 5%
	qdisc add dev $IF_A clsact
	filter add dev $IF_A egress protocol ip u32 match ip dport 4791 0xffff \
		action mirred egress mirror dev lo
	EOF
	defer on_a tc qdisc del dev "wire-$IF_A" root
	defer on_a tc qdisc del dev "$IF_A" clsact
	"$@"
}

# under_traffic COMMAND...: runs the command during RC requests of every kind, with
# every result checked.
under_traffic()
{
	local pid

	: >"$TMP/go"
	VERBS_WHILE=$TMP/go VERBS_OPS=40 VERBS_SEED=$((10#${WEIR_SEED:-1})) \
		verbs 4 mixed both_ways 3>/dev/null &
	pid=$!
	defer rm -f "$TMP/go"
	"$@"
	rm "$TMP/go"
	wait "$pid"
}

# has_failed DIRECTORY: succeeds once all the faults that were asked for have been injected.
has_failed()
{
	local left

	read -r left <"$1/times"
	[ "$left" = 0 ]
}

# fail_in_traffic PERCENT TIMES
fail_in_traffic()
{
	fail_atomic "$SLAB" "$@"
	wait_for 10 has_failed "$SLAB"
}

# Some XOFF frame is sent and its XON frame is not. The pause must still end.
lose_pauses()
{
	fail_in_traffic 50 20
	expect_stat a b prio0_storms_detected = 0
}

# The driver tries a large page and then a small one, so both calls are aimed at
# together. Twice both fail, and then only the first does. This check must run before
# any CPU has sent a packet and kept its pages.
no_pages()
{
	local sites first last

	mapfile -t sites <"$TMP/sites.pages"
	read -ra first <<<"${sites[0]}"
	read -ra last <<<"${sites[-1]}"
	aim_faults "${first[@]:1:3}" "${last[3]}"
	fail_atomic "$PAGES" 100 5
	under_traffic wait_for 20 has_failed "$PAGES"
}

fail_at_a_miss()
{
	fail_atomic "$SLAB" 100 3
	verbs 4 odp rc_implicit 3>/dev/null
	has_failed "$SLAB"
}

# Fails the allocations of a page fault: the process's page tables and pages, and the
# MR's table.
fail_in_page_faults()
{
	local from to

	{ read -r from _ && read -r to _; } < <(sort /proc/kallsyms | grep -A1 -w 'weir_odp_fault_pages')
	confine_faults "$FAR" "0x$from" "0x$to"
	set_faults "$SLAB" probability=30 task-filter=N
	set_faults "$PAGES" probability=10 task-filter=N
	verbs 4 odp '@(atomics_implicit|window|other_iova)' 3>/dev/null
	stop_faults
	count_faults
	expect "failures" "$FAULTS" -gt 0
}

faults_reach()
{
	count_faults
	[ "$FAULTS" -ge "$1" ]
}

# These faults also hit what the network stack allocates on the modules' behalf.
fail_at_random()
{
	local module

	for module in rdma_weir swdcb; do
		confine_to_module "$FAR" "$module"
		fail_atomic "$SLAB" 5
		fail_atomic "$PAGES" 50
		wait_for 60 faults_reach 250
		stop_faults
	done
}

# The kernel's checkers allocate too, and turn themselves off for good if they cannot.
checkers_are_on()
{
	! grep -qw kmemleak=off /proc/cmdline || skip "they were off from the start"
	expect "the log" "$(dmesg | sed -n '/leak detector disabled\|ODEBUG disabled/p')" = ""
}

begin_test dcb ethtool nsenter unshare weirctl "$STREAM"
[ "$TYPE" = weir ] || skip_all "the allocation sites are weir's"
can_inject_faults || skip_all "this kernel has no fault injection"
[ -s "$SITES" ] || skip_all "programs/alloc_sites/list is not built"
defer stop_faults
load_swdcb || bail "cannot load swdcb"
ktap_set_plan 19

check "every call of an allocator is accounted for" plan_sites
check "loading swdcb" loading swdcb "$SWDCB_KO" "$(swdcb_options)"
check "loading rdma_weir" loading rdma_weir "$WEIR_KO"

defer ip link del "$LOWER"
ip -batch - <<EOF || bail "cannot add a veth"
link add $LOWER up type veth peer name $LOWER-peer
link set $LOWER-peer up
EOF
check "adding a port, at each site" fail_at_sites port
check "adding a port, at each allocation" sweep_allocations "$NEAR" swdcb 1 add_own_port
check "a container's port, at each site" fail_at_sites container
ip link add link "$LOWER" name "$PORT" up type swdcb || bail "cannot add a port"
check "adding a device, at each site" fail_at_sites device
check "adding a device, at chance allocations" sweep_allocations "$NEAR" rdma_weir 3 add_own_device

topo_ports
check "traffic without pages" no_pages
check "settings, counters and events, at each site" settings
check "a kernel consumer's verbs, at each site" with_consumer fail_at_sites kernel
check "a kernel consumer's verbs, at chance allocations" \
	with_consumer sweep_allocations "$NEAR" rdma_weir 2 kernel_case dma_rkey
check "a program's verbs, at each site" fail_at_sites user
check "a program's verbs, at each allocation" user_verbs
check "traffic, at each site" with_impaired_path under_traffic fail_at_sites traffic
check "traffic, at random" under_traffic fail_at_random
check "packets that wait for a page" fail_at_sites paging
check "page faults" fail_in_page_faults
check "the kernel's checkers have survived" checkers_are_on
ktap_finished
