#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests a swdcb port as a netdev, and as stock dcb sees it.
# lab: counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"

pair()
{
	add_nodes a b
	cable a b 1
}

# has_dscps NODE PORT ENTRIES
has_dscps()
{
	expect "$2's entries" "$(at "$1" dcb -N app show dev "$2" | xargs)" = "dscp-prio $3"
}

loads_by_itself()
{
	local modules

	modules=$TMP/root/lib/modules/$(uname -r)
	[ -f "$SWDCB_KO" ] || skip "needs the checkout's swdcb.ko"
	expect "modules that it needs" "$(modinfo -F depends "$SWDCB_KO")" = ''
	mkdir -p "$modules"
	cp "$SWDCB_KO" "$modules"
	depmod -b "$TMP/root" 2>/dev/null
	printf '#!/bin/sh\nexec %s -d %s "$@"\n' "$(command -v modprobe)" "$TMP/root" >"$TMP/modprobe"
	chmod +x "$TMP/modprobe"

	add_nodes a b
	add_wire a b
	rmmod swdcb
	defer load_swdcb
	defer rmmod swdcb
	defer sysctl -w "kernel.modprobe=$(</proc/sys/kernel/modprobe)"
	sysctl -qw "kernel.modprobe=$TMP/modprobe"
	at a ip link add link wire-b name to-b type swdcb
	expect "maxrate_kbps by default" "$(<"$MAXRATE_KBPS")" = Y
}

# refuses TEXT COMMAND...
refuses()
{
	not "${@:2}" 2>"$TMP/error"
	grep -qF "$1" "$TMP/error" || fail "${*:2}: $(<"$TMP/error")"
}

bad_links_are_refused()
{
	pair
	at a ip link add spare type dummy
	refuses 'Name the device' at a ip link add name x type swdcb
	refuses 'needs an Ethernet device' at a ip link add link lo name x type swdcb
	refuses 'needs an Ethernet device' at a ip link add link to-b name x type swdcb
	refuses 'already has a port' at a ip link add link wire-b name x type swdcb
	refuses 'its own index' at a ip link add link spare name x index 77 type swdcb
	refuses 'MTU exceeds' at a ip link add link spare name x mtu 1501 type swdcb
	refuses 'File exists' at a ip link add link spare name to-b type swdcb
	at a ip link add link spare name x type swdcb
}

has_flag()
{
	[[ $(at "$1" ip link show "$2") = *"$3"* ]]
}

follows_the_lower_device()
{
	pair
	not at a ip link set to-b mtu 1501
	at a ip link set wire-b mtu 1300
	has_flag a to-b 'mtu 1300'
	at b ip link set wire-a down
	wait_for 10 has_flag a to-b NO-CARRIER
	at b ip link set wire-a up
	wait_for 10 has_flag a to-b LOWER_UP

	at a ethtool to-b | grep 'Speed: 10000Mb/s'
	set_port a b rate 250mbit
	at a ethtool to-b | grep 'Speed: 250Mb/s'

	# The port still works with a MAC address of its own, and its lower device in
	# another namespace.
	add_nodes c
	at a ip link set to-b address 02:00:00:00:00:0a
	at a ip link set wire-b netns "weir-c-$$" up
	wait_for 10 at a ping -q -c 1 -W 1 198.18.1.2
}

carries_tcp()
{
	head -c 2000000 /dev/urandom >"$TMP/sent"
	spawn b busybox nc -l -p 5000 -e dd "of=$TMP/received" status=none
	wait_for 30 listens_at b 5000
	at a bash -c "cat $TMP/sent >/dev/tcp/198.18.1.2/5000"
	wait_for 30 cmp -s "$TMP/sent" "$TMP/received"
	rm "$TMP/received"
}

carries_any_traffic()
{
	pair
	carries_tcp
	# These settings send the traffic through both the transmit and the receive queues.
	set_port a b rate 100mbit
	at b dcb pfc set dev to-a prio-pfc 0:on
	carries_tcp
	at a ping -q -c 1 -s 20000 198.18.1.2
}

works_over_tap()
{
	add_nodes a
	[ -e /dev/net/tun ] || modprobe tun
	at a ip tuntap add wire-t mode tap
	add_port a t 198.18.1.1
	at a "$SELFTESTS/programs/pfc/tap.py" wire-t "$(pause_frame 65535)"
	expect_stat a t rx_prio3_pause = 1
}

# Debian 12's dcb fails at the second line of a batch.
dcb_each()
{
	at a xargs -L 1 dcb
}

settings()
{
	local object

	for object in pfc ets maxrate buffer app dcbx; do
		echo "$object show dev to-b"
	done | dcb_each
}

dcb_round_trips()
{
	local pcp=

	pair
	[[ $(dcb app help 2>&1) != *pcp-prio* ]] || pcp='pcp-prio 2nd:7'
	dcb_each <<-EOF
	pfc set dev to-b prio-pfc all:off 1:on 5:on delay 4096 macsec-bypass on
	ets set dev to-b willing on tc-tsa 1:ets 2:ets tc-bw 1:60 2:40 pg-bw 1:10 2:90 prio-tc 7:2
	ets set dev to-b reco-tc-tsa 4:ets reco-tc-bw 4:100 reco-prio-tc 1:4
	maxrate set dev to-b tc-maxrate 2:8mbit
	buffer set dev to-b prio-buffer 7:6 buffer-size 6:65536 7:0
	app add dev to-b ethtype-prio 0x8906:3 stream-port-prio 3260:4 default-prio 1
	app add dev to-b dgram-port-prio 4791:5 port-prio 53:6${pcp:+ $pcp}
	dcbx set dev to-b host ieee
	EOF
	settings | tr -s ' \t' ' ' | sed 's/ $//' >"$TMP/shown"
	diff -B - "$TMP/shown" <<-EOF
	pfc-cap 8 macsec-bypass on delay 4096
	prio-pfc 0:off 1:on 2:off 3:off 4:off 5:on 6:off 7:off
	willing on ets-cap 8 cbs off
	tc-bw 0:0 1:60 2:40 3:0 4:0 5:0 6:0 7:0
	pg-bw 0:0 1:10 2:90 3:0 4:0 5:0 6:0 7:0
	tc-tsa 0:strict 1:ets 2:ets 3:strict 4:strict 5:strict 6:strict 7:strict
	prio-tc 0:0 1:0 2:0 3:0 4:0 5:0 6:0 7:2
	reco-tc-bw 0:0 1:0 2:0 3:0 4:100 5:0 6:0 7:0
	reco-tc-tsa 0:strict 1:strict 2:strict 3:strict 4:ets 5:strict 6:strict 7:strict
	reco-prio-tc 0:0 1:4 2:0 3:0 4:0 5:0 6:0 7:0
	tc-maxrate 0:0bit 1:0bit 2:8Mbit 3:0bit 4:0bit 5:0bit 6:0bit 7:0bit
	prio-buffer 0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:6
	buffer-size 0:256Kb 1:256Kb 2:256Kb 3:256Kb 4:256Kb 5:256Kb 6:64Kb 7:0b
	total-size 1600Kb
	ethtype-prio 8906:3
	default-prio 1
	dscp-prio AF31:3 CS6:6
	stream-port-prio 3260:4
	dgram-port-prio 4791:5
	port-prio 53:6
	$pcp
	host ieee
	EOF
}

bad_values_change_nothing()
{
	local before words tiny=

	pair
	set_port a b prio 3 xoff 200k
	# A dcb that sends kb/s rounds this rate down to 0, which means no limit.
	[ "$(<"$MAXRATE_KBPS")" = Y ] || tiny=$'\nmaxrate set tc-maxrate 1:80bit'
	before=$(settings)
	while read -ra words; do
		dcb_refuses a "${words[@]:0:2}" dev to-b "${words[@]:2}" || fail "took: ${words[*]}"
	done <<-EOF
	ets set tc-tsa 1:cbs
	ets set tc-tsa 1:vendor
	ets set tc-tsa 1:ets tc-bw 1:60 2:40
	maxrate set tc-maxrate 1:8mbit 2:5000gbit$tiny
	buffer set buffer-size 1:50000 2:100
	buffer set buffer-size 2:300000000
	buffer set buffer-size 3:100000
	dcbx set lld-managed ieee
	dcbx set host cee
	EOF
	expect "settings" "$(settings)" = "$before"
}

# expect_priority PRIORITY COMMAND...: expects what the command sends from node a to
# have that priority.
expect_priority()
{
	local sent

	sent=$(port_stat a b "tx_prio$1_packets")
	at a "${@:2}" || true
	expect_stat a b "tx_prio$1_packets" -gt "$sent"
}

classifies()
{
	local tagged=ffffffffffff0200000000018100

	pair
	at a sysctl -qw net.ipv6.conf.to-b.disable_ipv6=0
	at a ip address add 2001:db8::1/64 dev to-b nodad
	at a ip neigh add 2001:db8::2 lladdr 02:00:00:00:00:02 dev to-b
	at a ping -q -c 1 198.18.1.2
	at a dcb app add dev to-b ethtype-prio 0x88b5:1 stream-port-prio 99:2 dgram-port-prio 99:4
	expect_priority 3 ping -q -c 1 -Q "$TOS_LOSSLESS" 198.18.1.2
	expect_priority 3 ping -q -c 1 -W 0.01 -Q "$TOS_LOSSLESS" 2001:db8::2
	expect_priority 2 bash -c 'echo >/dev/tcp/198.18.1.2/99'
	expect_priority 4 bash -c 'echo >/dev/udp/2001:db8::2/99'
	expect_priority 1 "$STREAM" frames to-b 0 1 ffffffffffff02000000000188b5
	expect_priority 5 "$STREAM" frames to-b 0 1 "${tagged}a00588b60000"
	expect_stat b a rx_prio5_packets = 1
	at a dcb app add dev to-b default-prio 6
	expect_priority 6 ping -q -c 1 198.18.1.2

	if kernel_is_before 6.2; then
		note "this kernel has no entries for a PCP"
		return
	fi
	at a dcb app add dev to-b pcp-prio 1nd:7
	expect_priority 7 "$STREAM" frames to-b 0 1 "${tagged}200588b60000"
}

# The kernel keys APP entries by ifindex, and by itself would give both ports the same one.
namespaces_share_no_entries()
{
	local index

	pair
	at a dcb app add dev to-b dscp-prio 10:1
	at b dcb app add dev to-a dscp-prio 10:1 20:2
	has_dscps a to-b '10:1 26:3 48:6'
	at a ip link del to-b
	has_dscps b to-a '10:1 20:2 26:3 48:6'
	at b ip link set to-a netns "weir-a-$$"
	has_dscps a to-a '10:1 20:2 26:3 48:6'

	# When a netdev goes, the kernel would flush the entries of any other netdev
	# with its ifindex.
	index=$(at a ip -j link show to-a | jq '.[0].ifindex')
	at b ip link add spare type dummy
	at b ip link add link spare name twin type swdcb
	add_nodes c
	at b "$SELFTESTS/programs/pfc/move.py" twin "/run/netns/weir-c-$$" "$index"
	at c ip link del twin
	has_dscps a to-a '10:1 20:2 26:3 48:6'
}

begin_port_test busybox depmod ping ss
ktap_set_plan 9
check "the module loads by itself, and needs no other" loads_by_itself
check "bad links are refused with a reason" bad_links_are_refused
check "MTU, carrier and speed follow the lower device" follows_the_lower_device
check "it carries TCP and fragments, queued or not" carries_any_traffic
check "it works over a tap" works_over_tap
check "dcb shows all that it has set" dcb_round_trips
check "bad values are refused and change nothing" bad_values_change_nothing
check "every kind of APP entry gives a priority, and so does a PCP" classifies
check "namespaces share no APP entries" namespaces_share_no_entries
ktap_finished
