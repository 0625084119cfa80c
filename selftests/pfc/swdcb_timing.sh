#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In virtual time, ports keep a real link's time, from 10 Mb/s to 800 Gb/s.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

MTU=4200
# A READ response's headers and ICRC, and Ethernet's FCS, preamble and gap
OVERHEAD=82

# set_rates MBIT
set_rates()
{
	local node

	for node in a b; do
		set_port "$node" sw rate "$1mbit"
		set_port sw "$node" rate "$1mbit"
	done
}

# read_time BYTES: prints the ns that the quickest of a few READs takes.
read_time()
{
	local command=(ib_read_lat -F -s "$1" -m 4096 -n 6 -u 18 "--tclass=$TOS_LOSSLESS")

	at b "${command[@]}" -d weir_b -x "$GID_B" >"$TMP/server" 2>&1 &
	wait_for 20 listens_at b 18515
	at a "${command[@]}" -d weir_a -x "$GID_A" 198.18.2.1 2>"$TMP/client" |
		awk -v bytes="$1" '$1 == bytes { printf "%.0f\n", $3 * 1000; found = 1 }
			END { exit !found }'
	wait $!
}

# keeps_time MBIT LONG-BYTES
keeps_time()
{
	local bytes took wire

	set_rates "$1"
	for bytes in 4096 $(($2 / 16)) "$2"; do
		took=$(read_time "$bytes")
		wire=$(((bytes + bytes * OVERHEAD / 4096) * 8000 / $1))
		note "$bytes bytes: $took ns, and the wire needs $wire"
		expect "ns for $bytes bytes" "$took" -ge "$wire"
	done
	expect "ns for the long message" "$took" -le $((wire * 105 / 100))
}

# pause_holds MBIT: b takes nothing more, and pauses for 5 ms with the default headroom.
pause_holds()
{
	local sent

	set_rates "$1"
	set_port b sw rx-rate 1kbit
	defer set_port b sw rx-rate none
	start_udp a 198.18.2.1 "$TOS_LOSSLESS" "$1"
	wait_for 5 stat_is a sw rx_prio3_pause -gt 0
	sleep 0.001
	sent=$(port_stat sw b tx_prio3_packets)
	sleep 0.005
	expect_stat sw b tx_prio3_packets = "$sent"
	expect_stat sw b tx_prio3_queued_bytes -gt 0
	expect "drops" "$(node_stat sw "$DROP_COUNTERS")" = 0
}

# A pause takes 100 us to get there, and 10 MB more arrive after it has left.
headroom_covers_a_long_link()
{
	local node

	set_rates 400000
	set_port b sw rate 400gbit delay 100us rx-rate 100gbit
	defer set_port b sw delay 0 rx-rate none
	for node in "b wire-sw" "sw wire-b"; do
		at "${node% *}" tc qdisc add dev "${node#* }" root netem delay 100us limit 100000
		defer at "${node% *}" tc qdisc del dev "${node#* }" root
	done
	weirctl cc set dev weir_a dcqcn off
	run_flows 1ms 4ms "from=weir_a/$GID_A,to=weir_b/$GID_B,qps=64,op=write,tos=$TOS_LOSSLESS"
	note "the buffer held up to $(port_stat b sw rx_prio3_held_peak) bytes"
	expect_stat b sw rx_prio3_held_peak -gt 4000000
	expect_stat b sw "$DROP_COUNTERS" = 0
}

build()
{
	add_nodes sw
	add_host a sw 1
	add_host b sw 2
	add_rdma a sw
	add_rdma b sw
	at a ping -q -c 1 198.18.2.1 >/dev/null
}

begin_port_test ib_read_lat ping ss tc "$FLOWS"
time_is_virtual || skip_all "needs virtual time"
(set -e; build)
# shellcheck disable=SC2181
[ $? = 0 ] || bail "cannot build the network"
GID_A=$(wait_for 20 gid_index "weir-a-$$" weir_a 198.18.1.1)
GID_B=$(wait_for 20 gid_index "weir-b-$$" weir_b 198.18.2.1)
ktap_set_plan 9
check "messages at 10 Mb/s" keeps_time 10 $((256 << 10))
check "at 1 Gb/s" keeps_time 1000 $((1 << 20))
check "at 25 Gb/s" keeps_time 25000 $((4 << 20))
check "at 100 Gb/s" keeps_time 100000 $((16 << 20))
check "at 400 Gb/s" keeps_time 400000 $((16 << 20))
check "at 800 Gb/s" keeps_time 800000 $((32 << 20))
check "a pause holds at 100 Gb/s" pause_holds 100000
check "and at 800 Gb/s" pause_holds 800000
check "the headroom covers a long link at 400 Gb/s" headroom_covers_a_long_link
ktap_finished
