# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Builds networks of swdcb ports. A node is a namespace with a short name. A node's port
# towards node X is named to-X, and sits on the veth wire-X. On every port DSCP 26 is
# priority 3, which has PFC, and the CNPs' DSCP 48 is priority 6.

TOS_LOSSLESS=$((26 << 2))
PAUSER=02:00:00:00:00:99
STREAM=$SELFTESTS/programs/pfc/stream

# begin_port_test [TOOL...]
begin_port_test()
{
	begin_test dcb ethtool jq nsenter weirctl "$STREAM" "$@"
	load_swdcb || bail "cannot load swdcb"
}

# at NODE COMMAND...: runs the command in the node's namespace.
at()
{
	nsenter "--net=/run/netns/weir-$1-$$" "${@:2}"
}

# spawn NODE COMMAND...: runs the command in the background until the check ends, or
# until `stop_process $!`.
spawn()
{
	nsenter "--net=/run/netns/weir-$1-$$" "${@:2}" &
	defer stop_process $!
}

# add_nodes NODE...: each node forwards IPv4, and has IPv6 off so that it sends nothing unasked.
add_nodes()
{
	local node

	for node; do
		ip netns add "weir-$node-$$"
		defer ip netns del "weir-$node-$$"
		at "$node" sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,default}.rp_filter=0 \
			net.ipv6.conf.default.disable_ipv6=1
	done
}

# add_wire NODE NODE
add_wire()
{
	ip link add "wire-$2" netns "weir-$1-$$" mtu "${MTU:-1500}" type veth \
		peer name "wire-$1" netns "weir-$2-$$" mtu "${MTU:-1500}"
}

# add_port NODE NEIGHBOUR ADDRESS|- [PORT-SETTING...]
add_port()
{
	local port=to-$2 address=''

	[ "$3" = - ] || address="address add $3/24 dev $port"
	ip -n "weir-$1-$$" -batch - <<-EOF
	link set wire-$2 up
	link add link wire-$2 name $port up type swdcb
	$address
	EOF
	at "$1" weirctl qos set dev "$port" dscp 26:3,48:6 pfc 3
	[ $# = 3 ] || set_port "$1" "$2" "${@:4}"
}

# has_carrier NODE NEIGHBOUR: succeeds if the port and the wire below it are both up.
has_carrier()
{
	is_up "weir-$1-$$" "wire-$2" "to-$2"
}

# wait_for_port NODE NEIGHBOUR: a port that was set up before the other end of its wire
# gets its carrier late.
wait_for_port()
{
	wait_for 20 has_carrier "$@"
}

# set_port NODE NEIGHBOUR SETTING...
set_port()
{
	at "$1" weirctl port set dev "to-$2" "${@:3}"
}

# cable NODE NODE SUBNET [PORT-SETTING...]: joins two nodes by a wire with a port at
# each end. The ports' addresses are 198.18.SUBNET.1 and .2.
cable()
{
	add_wire "$1" "$2"
	add_port "$1" "$2" "198.18.$3.1" "${@:4}"
	add_port "$2" "$1" "198.18.$3.2" "${@:4}"
	wait_for_port "$1" "$2"
}

# add_host HOST SWITCH SUBNET [PORT-SETTING...]: the host is 198.18.SUBNET.1.
add_host()
{
	add_nodes "$1"
	cable "$@"
	ip -n "weir-$1-$$" route add default via "198.18.$3.2"
}

# add_bare_host HOST NODE SUBNET [PORT-SETTING...]: as add_host, but the host has no
# swdcb port, so it can send any frame and obeys no pause.
add_bare_host()
{
	add_nodes "$1"
	add_wire "$1" "$2"
	add_port "$2" "$1" "198.18.$3.2" "${@:4}"
	ip -n "weir-$1-$$" -batch - <<-EOF
	link set wire-$2 up
	address add 198.18.$3.1/24 dev wire-$2
	route add default via 198.18.$3.2
	EOF
	wait_for_port "$2" "$1"
}

# port_stat NODE NEIGHBOUR REGEX: prints the sum of the matching counters of `ethtool -S`.
port_stat()
{
	at "$1" ethtool -S "to-$2" |
		awk -v name="^($3):$" '$1 ~ name { sum += $2; found = 1 }
			END { if (found) printf "%.0f\n", sum; exit !found }'
}

# node_stat NODE REGEX: the same, summed over all of the node's ports.
node_stat()
{
	local port

	for port in $(at "$1" ip -j link show type swdcb | jq -r '.[].ifname // empty'); do
		port_stat "$1" "${port#to-}" "$2"
	done | awk '{ sum += $1 } END { printf "%.0f\n", sum; exit !NR }'
}

# stat_is NODE NEIGHBOUR REGEX OPERATOR VALUE
stat_is()
{
	test "$(port_stat "$1" "$2" "$3")" "$4" "$5"
}

expect_stat()
{
	expect "$3 of $1 to $2" "$(port_stat "$1" "$2" "$3")" "$4" "$5"
}

DROP_COUNTERS='.*_discard|.*_overrun'

# port_rates NODE NEIGHBOUR SECONDS: measures for that long. Sets the arrays TX and RX to each
# priority's Mb/s, counting Ethernet's overhead on the wire, and TX_ALL to the sum of TX.
port_rates()
{
	local figures

	figures=$({
		echo "time: $EPOCHREALTIME"
		at "$1" ethtool -S "to-$2"
		sleep "$3"
		echo "time: $EPOCHREALTIME"
		at "$1" ethtool -S "to-$2"
	} | awk '{ change[$1] = $2 - change[$1] }
		function rate(way, n,  bytes) {
			bytes = change[way n "_bytes:"] + 24 * change[way n "_packets:"]
			return bytes * 8 / change["time:"] / 1e6
		}
		END {
			for (n = 0; n < 8; n++) {
				printf "TX[%d]=%.0f RX[%d]=%.0f\n", n, rate("tx_prio", n), n, rate("rx_prio", n)
				all += rate("tx_prio", n)
			}
			printf "TX_ALL=%.0f\n", all
		}')
	eval "$figures"
}

# expect_near WHAT VALUE TARGET: allows an error of 5 %, or of 1 % in virtual time.
expect_near()
{
	local margin=5

	! time_is_virtual || margin=1
	expect "$1" "$2" -ge $((($3 * (100 - margin) + 99) / 100))
	expect "$1" "$2" -le $(($3 * (100 + margin) / 100))
}

# start_stream NODE ARGUMENT...: returns once the stream has begun. A program may take any
# amount of counted time to start, and could otherwise miss the caller's whole measurement.
start_stream()
{
	[ -p "$TMP/begun" ] || mkfifo "$TMP/begun"
	{
		spawn "$1" "$STREAM" "${@:2}" >&0
		read -r -t "$PATIENCE"
	} <>"$TMP/begun"
}

# start_udp NODE ADDRESS TOS MBPS [PORT]
start_udp()
{
	start_stream "$1" udp "$2" "${5:-9}" "$3" "$4"
}

# pause_frame QUANTA: prints a PFC frame for priority 3, in hexadecimal.
pause_frame()
{
	printf '0180c2000001%s880801010008%012x%04x%068x\n' "${PAUSER//:/}" 0 "$1" 0
}

# send_frames NODE NEIGHBOUR MICROSECONDS HEX...: sends the frames directly on the wire,
# MICROSECONDS apart.
send_frames()
{
	at "$1" "$STREAM" frames "wire-$2" "$3" 1 "${@:4}"
}

# start_storm NODE NEIGHBOUR [MICROSECONDS]: keeps pausing the neighbour's priority 3.
# Sets STORM to the process.
start_storm()
{
	start_stream "$1" frames "wire-$2" "${3:-10000}" 0 "$(pause_frame 65535)"
	STORM=$!
}

# start_capture NODE NETDEV [FILTER...]
start_capture()
{
	: >"$TMP/capture.log"
	spawn "$1" tcpdump -i "$2" -Z root -s 96 -B 4096 --immediate-mode \
		-w "$TMP/capture.pcap" "${@:3}" 2>"$TMP/capture.log"
	CAPTURE=$!
	wait_for 60 grep -q listening "$TMP/capture.log"
}

stop_capture()
{
	kill -TERM "$CAPTURE"
	wait "$CAPTURE"
	grep -qx '0 packets dropped by kernel' "$TMP/capture.log"
}

# captured FILTER...: prints a line for each captured frame, with its time first.
captured()
{
	tcpdump -r "$TMP/capture.pcap" -n -tt -q "$@" 2>/dev/null
}

count_captured()
{
	captured "$@" | wc -l
}

# longest_gap FILTER...: prints the longest time between two captured frames, in microseconds.
longest_gap()
{
	captured "$@" | awk 'NR > 1 && $1 - last > gap { gap = $1 - last } { last = $1 }
		END { printf "%.0f\n", gap * 1e6; exit NR < 2 }'
}

# add_rdma NODE NEIGHBOUR: adds the RDMA device weir_NODE on that port.
add_rdma()
{
	add_link "weir-$1-$$" "weir_$1" "to-$2"
}

listens_at()
{
	[ -n "$(at "$1" ss -Hltn "sport = $2")" ]
}

# start_roce NODE ADDRESS NODE ADDRESS TOS [OPTION...]: runs ib_send_bw from the first
# node to the second, until the check ends. Sets SENDER to the sending process.
start_roce()
{
	local port=$((ROCE_PORT = ${ROCE_PORT:-18515} + 1)) from to
	local command=(ib_send_bw -F -e -s 65536 -n 1000000 -t 16 -Q 4 -r 64 -p "$port"
		       "--tclass=$5" "${@:6}")

	from=$(wait_for 20 gid_index "weir-$1-$$" "weir_$1" "$2")
	to=$(wait_for 20 gid_index "weir-$3-$$" "weir_$3" "$4")
	spawn "$3" "${command[@]}" -d "weir_$3" -x "$to" >"$TMP/server.$port" 2>&1
	wait_for 60 listens_at "$3" "$port"
	spawn "$1" "${command[@]}" -d "weir_$1" -x "$from" "$4" >"$TMP/client.$port" 2>&1
	SENDER=$!
}

# has_sent NODE NEIGHBOUR PRIORITY: waits until a flow is under way at that priority.
has_sent()
{
	wait_for 60 stat_is "$1" "$2" "tx_prio$3_bytes" -gt 100000
}

# start_monitor NODE: events go to $TMP/events.
start_monitor()
{
	spawn "$1" weirctl monitor >"$TMP/events"
	wait_for 20 monitor_listens "$1"
}

# Succeeds once some socket of NETLINK_GENERIC has joined a multicast group.
monitor_listens()
{
	# shellcheck disable=SC2016
	at "$1" awk '$2 == 16 && $3 && $4 !~ /^0+$/ { found = 1 } END { exit !found }' \
		/proc/self/net/netlink
}

expect_event()
{
	wait_for 5 grep -qxF "$1" "$TMP/events" || fail "the events were: $(<"$TMP/events")"
}

# dcb_refuses NODE ARGUMENT...: expects dcb to fail. Skips the check if this dcb's exit
# status does not show a refusal.
dcb_refuses()
{
	[[ $(dcb -V) != *iproute2-6.1.* ]] ||
		skip "the dcb of iproute2 6.1 exits with 0 when the driver refuses"
	! at "$1" dcb "${@:2}"
}
