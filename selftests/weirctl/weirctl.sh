#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weirctl: what it sets arrives, what it shows is true, and a refusal changes nothing.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/mock_cc.sh
. "$SELFTESTS/lib/mock_cc.sh"

PORT=weir-dcb0 OTHER=weir-dcb1
SENDER=02:00:00:00:00:01

# add_port NAME LOWER: the port is in the initial namespace, which spares each command
# an `ip netns exec`.
add_port()
{
	ip link add link "$2" name "$1" up type swdcb
	defer ip link del "$1"
}

# shows FILTER JSON ARGUMENT...: expects jq's FILTER to make JSON of `weirctl -j ARGUMENT...`.
shows()
{
	expect "$1" "$(weirctl -j "${@:3}" | jq -c "$1")" = "$2"
}

# says TEXT COMMAND...: expects the command to print TEXT, taking any run of white space
# as one space.
says()
{
	local words

	read -rd '' -a words < <("${@:2}") || true
	expect "${*:2}" "${words[*]}" = "$1"
}

# Only some kernels have a trust list.
qos_but_trust()
{
	weirctl qos show dev "$PORT" | sed 's/ trust .*//'
}

help_everywhere()
{
	local words

	for words in '' {port,qos,cc}{,' show',' set'} 'port set dev p prio 3 xoff' 'port clear' \
		'qos set dev p dscp' 'cc list' 'cc set dev d profile' 'cc set dev d param' \
		monitor save restore 'restore check'; do
		# shellcheck disable=SC2086
		weirctl $words help >"$TMP/out"
		[[ $(<"$TMP/out") = "Usage: weirctl ${words%% *}"* ]] || fail "no help for '$words'"
	done
}

bad_usage()
{
	local text words

	while IFS='|' read -r text words; do
		# shellcheck disable=SC2086
		exits 1 "$text" weirctl $words
	done <<-EOF
	unknown object|ports
	unexpected "get"|port get
	unexpected "speed"|port set dev p speed 1g
	"dev" is missing|port set rate 1g
	"dev" is given twice|port show dev p dev q
	too long|port show dev 0123456789abcdef
	a setting is missing|port set dev p
	a setting for "prio"|port set dev p prio 1 prio 2 ecn on
	must come after "prio|port set dev p ecn on
	"rate" needs a value|port set dev p rate
	expected a rate|port set dev p rate 200
	expected a rate|port set dev p rate -1g
	bits or bytes|port set dev p rate 200mbps
	bits or bytes|port set dev p rate 200MB/s
	too large|port set dev p rate 4294967296kbit
	too large|port set dev p rate 18446744074g
	too large|port set dev p delay 18446744073709551617us
	not a whole|port set dev p prio 3 detect 1500us
	expected a size|port set dev p prio 3 xoff 1kk
	above 0|port set dev p prio 3 xon 0
	above 0|port set dev p prio 3 xon 0%
	too large|port set dev p prio 3 kmax 101%
	too large|port set dev p prio 3 pmax 100.5%
	finer than 0.0001%|port set dev p prio 3 pmax 0.00005%
	above 0|port set dev p headroom 0
	expected a size|port set dev p headroom 50%
	expected a size|port set dev p shared-buffer auto
	1ms to 65534ms|port set dev p stall-timeout 65535ms
	such as 2, 0.125 or 1/8|port set dev p prio 3 alpha 5%
	finer than 0.000001|port set dev p prio 3 alpha 0.0000005
	expected a fraction|port set dev p prio 3 alpha 1/0
	expected a fraction|port set dev p prio 3 alpha 1/8/2
	too large|port set dev p prio 3 alpha 4295/1
	"dev" is missing|port clear
	unexpected "clear"|qos clear dev p
	not a whole percentage|cc set dev d rp_min_dec_fac 0.5%
	one of: off drop|port set dev p prio 3 watchdog on
	expected priorities|port show prio 8
	expected priorities|port show prio 4-3
	expected priorities|cc set dev d rp 3,
	named twice|qos set dev p pfc 0,0,0,1
	named twice|qos set dev p pfc 0,0,0,1,0,0,0,0,0
	named twice|cc set dev d np 0,0,0,3,0,0,0,0
	names no priority|port set dev p prio 0,0,0,0,0,0,0,0 ecn on
	"mlx-5": expected a name|cc set dev d profile mlx-5
	too long for a name|cc set dev d profile a_name_of_thirty_two_characters_
	"1st": expected a name|cc set dev d param 1st 1
	"gain" needs a value|cc set dev d param gain
	gain "high": expected a number|cc set dev d param gain high
	so many parameters|cc set dev d $(printf 'param p%d 1 ' {0..16})
	unexpected "dev"|cc list dev d
	"5mbps": the unit may mean bits or bytes|cc set dev d rp_ai_rate 5mbps
	"5 GB": the unit may mean bits or bytes|port set dev p rate 5 GB
	"1m": the unit may mean minutes|port set dev p prio 3 detect 1m
	"1,500k": a comma may mean|port set dev p rate 1,500k
	"100.000": the point may mean|port set dev p prio 3 xoff 100.000
	whole number of Mb/s|cc set dev d rp_ai_rate 500kbit
	whole number of 64 bytes|cc set dev d rp_byte_reset 100b
	expected a number|cc set dev d rp_gd 10us
	expected pairs|qos set dev p dscp 64:1
	expected pairs|qos set dev p dscp AF34:1
	expected pairs|qos set dev p dscp CS61:1
	a name such as AF31|cc set dev d np_cnp_dscp EFG
	expected a byte|cc set dev d traffic-class 0x100
	expected a byte|cc set dev d traffic-class AF3
	expected a list of ethtype|qos set dev p trust dscp,
	expected a list of ethtype|qos set dev p trust dscp,none
	expected a list of ethtype|qos set dev p trust eth
	a selector is named twice|qos set dev p trust pcp,dscp,pcp
	two priorities|qos set dev p dscp 26:3,26:4
	from 0 to 7|qos set dev p cnp-prio 8
	"cnp-prio" for|qos set dev p cnp-dscp 40
	EOF
}

port_round_trip()
{
	add_port "$PORT" "$IF_A"
	dcb buffer set dev "$PORT" prio-buffer 3:3 buffer-size 3:512K
	weirctl qos set dev "$PORT" pfc 3
	weirctl port set dev "$PORT" rate 200Mb/s rx-rate 1.5g delay 55us prio 3 \
		xoff 0.25m xon 100000 ecn on kmin 10k kmax 90k pmax 7% watchdog alert \
		detect 1s restore 300ms alarm-rate 77 alarm-time 0.4s
	shows '.[] | del(.ifindex, .headroom_bytes)' "$(jq -c . <<-EOF
	{ "dev": "$PORT", "rate_kbps": 200000, "rx_rate_kbps": 1500000, "delay_us": 55,
	  "speed_kbps": 200000, "boundary": false, "roce_rate_kbps": 0,
	  "stall_timeout_ms": 65535, "shared_buffer_bytes": 0, "reserve_bytes": 4096, "prios": [
	  { "prio": 3, "pfc": true, "buffer_bytes": 524288, "xoff_bytes": 262144,
	    "xon_bytes": 100000, "alpha": 0.125, "queued_bytes": 0, "held_bytes": 0,
	    "queued_peak_bytes": 0, "held_peak_bytes": 0, "ecn": true,
	    "kmin_bytes": 10240, "kmax_bytes": 92160, "pmax_percent": 7, "watchdog": "alert",
	    "detect_ms": 1000, "restore_ms": 300, "alarm_rate": 77, "alarm_time_ms": 400,
	    "paused": false, "pausing": false, "storm": false, "stuck": false } ] }
	EOF
	)" -p port show dev "$PORT" prio 3

	weirctl port show dev "$PORT" prio 3 >"$TMP/out"
	[[ $(<"$TMP/out") = "$PORT: rate 200mbit rx-rate 1500mbit delay 55us "*" xoff 256k xon 100000 "* ]]
	[[ $(<"$TMP/out") = *" pmax 7%"*" watchdog alert detect 1s restore 300ms "* ]]

	weirctl port set dev "$PORT" rate none rx-rate none delay 0 \
		prio 3 ecn off watchdog forward alarm-rate off alarm-time off
	shows '.[] | [.rate_kbps, .rx_rate_kbps, .delay_us,
		      (.prios[3] | .ecn, .watchdog, .alarm_rate, .alarm_time_ms)]' \
		'[0,0,0,false,"forward",0,0]' port show dev "$PORT"
}

port_units()
{
	add_port "$PORT" "$IF_A"
	weirctl PORT Set dev "$PORT" rate 1.5Gbit/s rx-rate 200 Mb/s roce-rate .5G delay 55µs \
		prio 3 xoff 200KiB xon 25 % detect 2sec restore 300 ms Watchdog ALERT
	shows '.[] | [.rate_kbps, .rx_rate_kbps, .roce_rate_kbps, .delay_us,
		      (.prios[3] | .xoff_bytes, .xon_bytes, .detect_ms, .restore_ms, .watchdog)]' \
		'[1500000,200000,500000,55,204800,65536,2000,300,"alert"]' port show dev "$PORT"
}

fractions()
{
	add_port "$PORT" "$IF_A"
	weirctl port set dev "$PORT" prio 0 pmax 0.5% xoff 62.5% prio 1 pmax .0001 % \
		prio 2 pmax 99.9999% prio 3 pmax 100%
	shows '.[].prios | [.[0].xoff_bytes, .[].pmax_percent]' '[163840,0.5,0.0001,99.9999,100,10]' \
		port show dev "$PORT" prio 0-4
	[[ $(weirctl port show dev "$PORT") = *"pmax 0.5%"*"pmax 0.0001%"*"pmax 99.9999%"*"pmax 100%"* ]]
	[[ $(weirctl save) = *"prio 0 xoff 160k pmax 0.5%"* ]]
}

boundary()
{
	local filter='.[] | [.boundary, .roce_rate_kbps]'

	add_port "$PORT" "$IF_A"
	weirctl port set dev "$PORT" boundary on roce-rate 50mbit
	shows "$filter" '[true,50000]' port show dev "$PORT"
	weirctl port set dev "$PORT" boundary off roce-rate none
	shows "$filter" '[false,0]' port show dev "$PORT"
}

shared_buffer()
{
	local filter='.[] | [.shared_buffer_bytes, .reserve_bytes, .shared_used_bytes]'

	add_port "$PORT" "$IF_A"
	add_port "$OTHER" "$IF_B"
	weirctl port set dev "$PORT" shared-buffer 2m reserve 9000 prio 0 alpha 2 \
		prio 1 alpha 0.250 prio 2 alpha 1/64 prio 3 alpha 1/128 prio 4 alpha 127.999999
	shows "$filter" '[2097152,9000,0]' port show dev "$PORT"
	shows '[.[].prios[].alpha]' '[2,0.25,0.015625,0.007813,127.999999]' \
		port show dev "$PORT" prio 0-4
	weirctl port show dev "$PORT" >"$TMP/out"
	grep " shared-buffer 2m reserve 9000 shared-used 0 shared-peak [0-9]" "$TMP/out"
	says "2 0.25 0.015625 0.007813 127.999999 0.125 0.125 0.125" \
		grep -Po 'alpha \K\S+' "$TMP/out"
	exits 2 "alpha: integer out of range (0.000001 to 128)" \
		weirctl port set dev "$PORT" prio 3 alpha 129

	weirctl port set dev "$OTHER" shared-buffer 3m
	shows "$filter" '[3145728,9000,0]' port show dev "$PORT"
	weirctl port set dev "$PORT" shared-buffer off
	shows "$filter" '[0,9000,null]' port show dev "$PORT"
	weirctl port show dev "$PORT" >"$TMP/out"
	grep " shared-buffer off$" "$TMP/out"
	not grep alpha "$TMP/out"
}

headroom_and_stall_timeout()
{
	local derived setting

	add_port "$PORT" "$IF_A"
	derived=$(weirctl -j port show dev "$PORT" | jq '.[].headroom_bytes')
	weirctl port set dev "$PORT" headroom 100k
	shows '.[].headroom_bytes' 102400 port show dev "$PORT"
	weirctl port set dev "$PORT" headroom auto
	shows '.[].headroom_bytes' "$derived" port show dev "$PORT"

	for setting in 65534ms=65534 off=0 2s=2000 auto=65535; do
		weirctl port set dev "$PORT" stall-timeout "${setting%=*}"
		shows '.[].stall_timeout_ms' "${setting#*=}" port show dev "$PORT"
		[[ $(weirctl port show dev "$PORT") = *" stall-timeout ${setting%=*} "* ]]
	done
	ethtool --set-tunable "$PORT" pfc-prevention-tout 150
	shows '.[].stall_timeout_ms' 150 port show dev "$PORT"
}

has_drained()
{
	weirctl -j port show dev "$PORT" |
		jq -e '.[] | .shared_used_bytes == 0 and .shared_peak_bytes > 0'
}

# The port's packet waits behind a pause, and then leaves.
peaks()
{
	local filter='.[] | [.shared_peak_bytes, .prios[3].queued_peak_bytes] | map(. > 0)'

	add_port "$PORT" "$IF_A"
	# The port would send packets of its own for IPv6.
	ip link set "$PORT" down addrgenmode none
	ip link set "$PORT" up
	dcb app add dev "$PORT" default-prio 3
	weirctl qos set dev "$PORT" pfc 3
	weirctl port set dev "$PORT" rate 320mbit shared-buffer 1m reserve 0
	weirctl port clear dev "$PORT"
	send_pause 0x08
	wait_for 10 has_drained
	shows "$filter" '[true,true]' port show dev "$PORT"
	weirctl port clear dev "$PORT"
	shows "$filter" '[false,false]' port show dev "$PORT"
	exits 2 "$IF_A: Not a swdcb port" weirctl port clear dev "$IF_A"
}

groups_and_shares()
{
	add_port "$PORT" "$IF_A"
	dcb buffer set dev "$PORT" prio-buffer 1:1 2:2 buffer-size 1:400000 2:800000
	weirctl port set dev "$PORT" prio all watchdog off prio 0-2,7 watchdog drop \
		prio 1,2 xoff 60% xon 25%
	shows '.[].prios | [map(select(.watchdog == "drop").prio), (.[1,2] | .xoff_bytes, .xon_bytes)]' \
		'[[0,1,2,7],240000,100000,480000,200000]' port show dev "$PORT"
	weirctl port set dev "$PORT" prio 1 xoff auto xon auto
	shows '[.[].prios[] | .xoff_bytes, .xon_bytes]' '[280000,200000,480000,200000]' \
		port show dev "$PORT" prio 1-2
}

lists_ports()
{
	local odd="a\"b\\"

	add_port "$PORT" "$IF_A"
	add_port "$odd" "$IF_B"
	shows 'map(.dev) | sort' '["a\"b\\","'"$PORT"'"]' port show
	shows 'map(.dev) | sort' '["a\"b\\","'"$PORT"'"]' qos
	shows '.[].ifindex' "$(<"/sys/class/net/$PORT/ifindex")" port show dev "$PORT"
	says '[]' unshare --net weirctl -j port show
}

port_refusals()
{
	local before

	add_port "$PORT" "$IF_A"
	before=$(weirctl port show)
	exits 2 "$PORT: XON must be below XOFF" \
		weirctl port set dev "$PORT" rate 1g prio 1 pmax 3% prio 3 xoff 10k xon 20k
	exits 2 "$PORT: delay: integer out of range (0us to 1s)" weirctl port set dev "$PORT" delay 2s
	exits 2 "$PORT: detect: integer out of range (1ms to 60s)" \
		weirctl port set dev "$PORT" rate 1g prio 2 detect 0
	expect "the port" "$(weirctl port show)" = "$before"
	exits 2 "$IF_A: Not a swdcb port" weirctl -j port show dev "$IF_A"
	exits 2 "$IF_A: Not a swdcb port" timeout 10 weirctl monitor dev "$IF_A"
	exits 2 "No such device" weirctl port set dev weir-none rate 1g
}

qos_to_dcb()
{
	add_port "$PORT" "$IF_A"
	dcb app add dev "$PORT" dscp-prio 10:2 26:4 26:5 default-prio 1
	dcb pfc set dev "$PORT" prio-pfc 1:on delay 4000
	weirctl qos set dev "$PORT" dscp 26:3,0:0,63:7 pfc 3,4 cnp-prio 6
	says "default-prio 1 dscp-prio 0:0 26:3 48:6 63:7" dcb -N app show dev "$PORT"
	says "prio-pfc 0:off 1:off 2:off 3:on 4:on 5:off 6:off 7:off delay 4000" \
		dcb pfc show dev "$PORT" prio-pfc delay

	weirctl qos set dev "$PORT" cnp-prio 5
	weirctl qos set dev "$PORT" cnp-prio 2 cnp-dscp 40
	says "default-prio 1 dscp-prio 0:0 26:3 40:2 48:5 63:7" dcb -N app show dev "$PORT"

	weirctl qos set dev "$PORT" dscp none pfc off
	says "default-prio 1" dcb -N app show dev "$PORT"
	says "$PORT: dscp none pfc off cnp-prio none cnp-dscp 48" qos_but_trust
}

priority_flags()
{
	add_port "$PORT" "$IF_A"
	weirctl qos set dev "$PORT" pfc 0,0,0,1,0,0,0,0
	says "prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off" \
		dcb pfc show dev "$PORT" prio-pfc
	weirctl qos set dev "$PORT" pfc 0,1
	shows '.[].pfc' '[0,1]' qos show dev "$PORT"
	weirctl qos set dev "$PORT" pfc 0,0,0,0,0,0,0,0
	shows '.[].pfc' '[]' qos show dev "$PORT"
	shows '[.[].prios[].prio]' '[0,7]' port show dev "$PORT" prio 1,0,0,0,0,0,0,1
}

dcb_to_qos()
{
	add_port "$PORT" "$IF_A"
	dcb app add dev "$PORT" dscp-prio 26:3 48:5 48:6
	dcb pfc set dev "$PORT" prio-pfc 0:on 3:on
	says "$PORT: dscp 26:3,48:5,48:6 pfc 0,3 cnp-prio 6 cnp-dscp 48" qos_but_trust
	shows '.[] | [.dscp[0], .pfc, .cnp_prio, .cnp_dscp]' '[{"dscp":26,"prio":3},[0,3],6,48]' \
		qos show dev "$PORT"
}

# dcb prints each DSCP by its name, if it has one.
dscp_names()
{
	local dscp entries=() numbered named

	add_port "$PORT" "$IF_A"
	for dscp in {0..63}; do
		entries+=("$dscp:$((dscp % 7))")
	done
	dcb app add dev "$PORT" dscp-prio "${entries[@]}"
	numbered=$(weirctl qos show dev "$PORT")
	read -r _ named < <(dcb app show dev "$PORT" dscp-prio)
	[[ $named = *AF31:5* ]] || skip "this dcb knows no names of DSCPs"

	weirctl qos set dev "$PORT" dscp none
	weirctl restore - <<<$'version 1\n'"dcb app add dev $PORT dscp-prio $named"
	says "$numbered" weirctl qos show dev "$PORT"
	weirctl qos set dev "$PORT" dscp none
	weirctl qos set dev "$PORT" dscp "${named// /,}"
	says "$numbered" weirctl qos show dev "$PORT"

	weirctl qos set dev "$PORT" dscp be:1,le:2,voice-admit:3 cnp-prio 4 cnp-dscp ef
	says "dscp-prio 0:1 1:2 44:3 46:4" dcb -N app show dev "$PORT"
}

trust()
{
	add_port "$PORT" "$IF_A"
	[[ $(dcb apptrust show dev "$PORT") = *dscp* ]] || skip "this kernel or dcb has no apptrust"
	weirctl qos set dev "$PORT" trust PCP,port,ethtype,dgram-port,stream-port
	says "order: pcp port ethtype dgram-port stream-port" dcb apptrust show dev "$PORT"

	dcb apptrust set dev "$PORT" order dscp pcp
	weirctl qos set dev "$PORT" pfc 3
	says "$PORT: dscp none pfc 3 cnp-prio none cnp-dscp 48 trust dscp,pcp" \
		weirctl qos show dev "$PORT"
	shows '.[].trust' '["dscp","pcp"]' qos show dev "$PORT"

	weirctl qos set dev "$PORT" trust none
	shows '.[].trust' '[]' qos show dev "$PORT"
	[[ $(weirctl qos show dev "$PORT") = *" trust none" ]]
}

no_trust()
{
	add_port "$PORT" "$IF_A"
	[[ $(weirctl qos show dev "$PORT") != *trust* ]] || skip "this kernel has APP trust"
	exits 2 "trust needs Linux 6.3" weirctl qos set dev "$PORT" pfc 3 trust dscp
	shows '.[] | [.pfc, has("trust")]' '[[],false]' qos show dev "$PORT"
}

qos_refusals()
{
	add_port "$PORT" "$IF_A"
	weirctl qos set dev "$PORT" dscp 26:3,10:1
	exits 1 disagree weirctl qos set dev "$PORT" dscp 48:5 cnp-prio 6
	exits 2 "no DCB" weirctl qos set dev "$IF_A" pfc 3

	# The port's table holds 256 entries, so the third new one is refused.
	dcb app add dev "$PORT" dgram-port-prio {1..252}:1
	exits 2 "No space left" weirctl qos set dev "$PORT" dscp 1:1,2:2,26:4 pfc 4
	says "$PORT: dscp 10:1,26:3 pfc off cnp-prio none cnp-dscp 48" qos_but_trust
}

cc_roles()
{
	local filter='.[] | [.dev, .netdev, .dcqcn, .rp, .np]'
	local switches="dcqcn on rp all np all selective on spray off"

	weir_only "congestion control"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	weirctl cc show dev "$DEV_A" >"$TMP/out"
	grep -x "$DEV_A: netdev $IF_A $switches profile auto scale 1" "$TMP/out"
	grep -x " *np_cnp_dscp 48 np_cnp_prio 6 np_cnp_prio_mode 0" "$TMP/out"
	weirctl cc set dev "$DEV_A" rp 3,4 np 0-2
	shows "$filter" "[\"$DEV_A\",\"$IF_A\",true,[3,4],[0,1,2]]" cc show
	weirctl cc set dev "$DEV_A" dcqcn off
	shows "$filter" "[\"$DEV_A\",\"$IF_A\",false,[],[]]" cc show dev "$DEV_A"
	weirctl cc set dev "$DEV_A" dcqcn on rp off
	shows '.[] | [.dcqcn, .rp, (.np | length)]' '[true,[],8]' cc
	exits 2 "weir-none: " weirctl cc set dev weir-none dcqcn off
}

# Each line is a numeric setting's name, its minimum and its maximum.
CC_RANGES="scale 1 10000
rp_dce_tcp_g 0 1023
rp_dce_tcp_rtt 1 131071
rp_initial_alpha_value 1 1024
rp_rate_to_set_on_first_cnp 0 4000000
rp_gd 10 11
rp_min_dec_fac 0 100
rp_min_rate 0 4000000
rp_max_rate 0 4000000
rp_rate_reduce_monitor_period 0 4294967295
rp_clamp_tgt_rate 0 1
rp_clamp_tgt_rate_ati 0 1
rp_time_reset 1 131071
rp_byte_reset 0 1048576
rp_threshold 0 31
rp_ai_rate 0 131071
rp_hai_rate 0 4000000
np_min_time_between_cnps 0 4095
np_cnp_dscp 0 63
np_cnp_prio 0 7
np_cnp_prio_mode 0 1
traffic-class 0 255"

cc_parameters()
{
	local name least most all_least=() all_most=() before
	local numbers='[.[] | del(.ifindex) | to_entries[] | select(.value | numbers) |
			"\(.key) \(.value)"] | join(" ") | sub("traffic_class"; "traffic-class")'

	weir_only "congestion control"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	while read -r name least most; do
		all_least+=("$name" "$least")
		all_most+=("$name" "$most")
	done <<<"$CC_RANGES"
	weirctl cc set dev "$DEV_A" "${all_most[@]}"
	shows "$numbers" "\"${all_most[*]}\"" cc
	weirctl cc set dev "$DEV_A" "${all_least[@]}"
	shows "$numbers" "\"${all_least[*]}\"" cc
	weirctl cc set dev "$DEV_A" rp_hai_rate 1.5g rp_ai_rate 20Mb/s rp_time_reset 1.5ms \
		rp_byte_reset 256k rp_min_dec_fac 30%
	shows '.[] | [.rp_hai_rate, .rp_ai_rate, .rp_time_reset, .rp_byte_reset, .rp_min_dec_fac]' \
		'[1500,20,1500,4096,30]' cc

	before=$(weirctl cc)
	while read -r name least most; do
		((least || most < 2 ** 32 - 1)) || continue
		exits 2 "$DEV_A: $name: integer out of range ($least to $most)" weirctl cc set \
			dev "$DEV_A" profile paper "$name" $((least ? least - 1 : most + 1))
	done <<<"$CC_RANGES"
	expect "the settings" "$(weirctl cc)" = "$before"
}

# restore has its own copy of the ranges, to check a file before the driver is loaded.
cc_ranges_in_files()
{
	local name least most text=$'version 1\nlink add weir0 type weir netdev lo\ncc set dev weir0'

	while read -r name least most; do
		((least || most < 2 ** 32 - 1)) || continue
		exits 1 "stdin:3: $name $((most + 1)) is out of range ($least to $most)" \
			weirctl restore check - <<<"$text $name $((most + 1))"
	done <<<"$CC_RANGES"
}

cc_profiles()
{
	local filter='.[] | [.profile, .scale, .rp_time_reset, .rp_ai_rate, .selective, .rp, .np_cnp_dscp]'

	weir_only "congestion control"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	weirctl cc set dev "$DEV_A" rp_ai_rate 7 scale 200 profile paper selective off rp 3 np_cnp_dscp CS5
	shows "$filter" '["paper",200,55,7,false,[3],40]' cc
	weirctl cc set dev "$DEV_A" profile connectx
	shows "$filter" '["connectx",1,300,5,false,[3],40]' cc
}

cc_spray()
{
	weir_only "spraying"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	shows '.[].spray' false cc
	weirctl cc set dev "$DEV_A" spray on
	[[ $(weirctl cc) = *" selective on spray on profile auto "* ]]
	weirctl cc set dev "$DEV_A" profile timely
	shows '.[] | [.profile, .spray]' '["timely",true]' cc
	weirctl cc set dev "$DEV_A" spray off
	shows '.[].spray' false cc
}

cc_list()
{
	weir_only "congestion control"
	load_mock_cc
	shows 'map(select(.is_dcqcn).profile)' '["auto","paper","connectx"]' cc list
	shows '.[] | select(.profile == "mock") | [.is_dcqcn, .params.unused]' \
		'[false,{"default":15,"min":10,"max":20}]' cc list
	weirctl cc list >"$TMP/out"
	grep -x "paper (DCQCN)" "$TMP/out"
	grep -A 4 -x mock "$TMP/out" | grep -x "    param unused default 15 min 10 max 20"
}

cc_own_parameters()
{
	local filter='.[] | [.profile, .scale, .rp_gd, .rp, .params.notify, .params.unused]'
	local set=(weirctl cc set dev "$DEV_A") before

	weir_only "congestion control"
	load_mock_cc
	add_link "$NS_A" "$DEV_A" "$IF_A"
	"${set[@]}" param unused 11 rp 3 profile MOCK param Unused 12 param notify 0
	shows "$filter" '["mock",null,null,[3],0,12]' cc
	"${set[@]}" param unused 20
	shows "$filter" '["mock",null,null,[3],0,20]' cc

	before=$(weirctl cc)
	[[ $before = *" selective on spray off profile mock"$'\n'*$'\n'"        param unused 20" ]]
	exits 2 "$DEV_A: there is no profile mlx5; load its module" "${set[@]}" profile mlx5
	exits 2 "param unused 21 is out of range (10 to 20)" "${set[@]}" rp 4 param unused 21
	exits 2 "the profile mock has no param gain" "${set[@]}" param notify 1 param gain 1
	exits 2 "the profile paper has no param unused" "${set[@]}" profile paper param unused 10
	exits 2 "scale is for DCQCN, not for the profile mock" "${set[@]}" scale 2
	exits 2 "rp_gd is for DCQCN" "${set[@]}" profile mock_acks rp_gd 10
	expect "the settings" "$(weirctl cc)" = "$before"

	"${set[@]}" profile mock
	shows "$filter" '["mock",null,null,[3],1,15]' cc
	"${set[@]}" profile paper rp_gd 10
	shows "$filter" '["paper",1,10,[3],null,null]' cc
}

# completes LINE WORDS: expects bash to offer WORDS at the end of LINE.
completes()
{
	local COMP_LINE="weirctl $1" COMP_POINT

	# shellcheck source=/dev/null
	. "$SELFTESTS/../scripts/weirctl/completion.bash"
	COMP_POINT=${#COMP_LINE}
	_weirctl weirctl || true
	expect "after '$1'" "${COMPREPLY[*]}" = "$2"
}

cc_completion()
{
	weir_only "congestion control"
	load_mock_cc
	completes "cc l" list
	completes "cc set dev d profile pa" paper
	completes "cc set dev d profile moc" "mock mock_acks"
	completes "cc set dev d param unu" unused
	completes "cc set dev d param unused " ""
	completes "cc set dev d param unused 11 sel" selective
	completes "cc set dev d sc" scale
	completes "cc set dev d sp" spray
	completes "cc set dev d spray " "on off"
}

cc_traffic_class()
{
	local class

	weir_only "default traffic class"
	add_link "$NS_A" "$DEV_A" "$IF_A"
	shows '.[].traffic_class' 0 cc
	for class in 106=106 0xB8=184 af31=104; do
		weirctl cc set dev "$DEV_A" traffic-class "${class%=*}"
		[[ $(weirctl cc) = *" traffic-class ${class#*=}" ]]
	done
	weirctl cc set dev "$DEV_A" profile paper
	shows '.[].traffic_class' 104 cc
}

# mapping_mend ARGUMENT...: prints the command that doctor suggests when RoCE misses the
# lossless priority.
mapping_mend()
{
	{ weirctl -j doctor "$@" || [ $? = 3 ]; } |
		jq -r '.findings[] | select(.id == "pfc-unmapped").command'
}

doctor_knows_the_class()
{
	local mend="weirctl cc set dev $DEV_A traffic-class 104"

	weir_only "default traffic class"
	add_port "$PORT" "$IF_A"
	add_link "$NS_A" "$DEV_A" "$PORT"
	weirctl qos set dev "$PORT" dscp 26:3 pfc 3
	# The likely mistake is to give the DSCP where the traffic class is wanted.
	weirctl cc set dev "$DEV_A" traffic-class 26
	expect "the mend" "$(mapping_mend)" = "$mend"
	expect "for programs with their own" "$(mapping_mend dscp AF31)" = ""
	$mend
	expect "once mended" "$(mapping_mend)" = ""
	expect "for programs with none" "$(mapping_mend dscp 0)" = ""

	weirctl qos set dev "$PORT" dscp 26:2
	weirctl cc set dev "$DEV_A" traffic-class CS3
	expect "with no lossless DSCP" "$(mapping_mend)" = "weirctl qos set dev $PORT dscp 24:3,26:2"
}

unprivileged()
{
	local before as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups weirctl)

	weir_only "congestion control"
	add_port "$PORT" "$IF_A"
	add_link "$NS_A" "$DEV_A" "$PORT"
	before=$(weirctl port; weirctl qos; weirctl cc)
	exits 2 "not permitted" "${as_nobody[@]}" port set dev "$PORT" rate 1g
	exits 2 "not permitted" "${as_nobody[@]}" qos set dev "$PORT" dscp 26:3 pfc 3
	exits 2 "$DEV_A: " "${as_nobody[@]}" cc set dev "$DEV_A" dcqcn off
	expect "the settings" "$("${as_nobody[@]}" port; "${as_nobody[@]}" qos; "${as_nobody[@]}" cc)" \
		= "$before"
}

# send_pause PRIORITY-MASK: pauses the port for as long as one frame can, then
# gives it a packet to hold.
send_pause()
{
	python3 -S - "$1" "$SENDER" "$IF_B" "$PORT" <<-'EOF'
	import socket, struct, sys
	mask, sender, neighbour, port = sys.argv[1:]
	sender = bytes.fromhex(sender.replace(":", ""))
	pause = struct.pack("!11H26x", 0x8808, 0x0101, int(mask, 0), *[0xFFFF] * 8)
	with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as s:
	    s.sendto(bytes.fromhex("0180c2000001") + sender + pause, (neighbour, 0))
	    s.sendto(sender + sender + struct.pack("!H46x", 0x88B5), (port, 0))
	EOF
}

# A netlink socket's address is its owner's PID, and protocol 16 is generic netlink. /proc shows
# only the first 32 groups, so look for the controller's group, which the monitor joins last.
is_subscribed()
{
	grep -qE "^\S+ +16 +$1 +[0-9a-f]{4}[89a-f]" /proc/net/netlink
}

# start_monitor NAME ARGUMENT...: writes $TMP/NAME and $TMP/NAME.err, and sets MONITOR.
start_monitor()
{
	weirctl "${@:2}" >"$TMP/$1" 2>"$TMP/$1.err" &
	MONITOR=$!
	defer kill -KILL "$MONITOR"
	wait_for 10 is_subscribed "$MONITOR"
}

monitor_events()
{
	add_port "$PORT" "$IF_A"
	add_port "$OTHER" "$IF_B"
	dcb app add dev "$PORT" default-prio 3
	weirctl qos set dev "$PORT" pfc 3
	# At this rate, one frame pauses for a second.
	weirctl port set dev "$PORT" rate 32mbit prio 3 alarm-time 100ms
	start_monitor text monitor
	start_monitor json -j -p monitor dev "$PORT"
	start_monitor other monitor dev "$OTHER"

	send_pause 0x28
	wait_for 10 grep -q restored "$TMP/json"
	grep -x "$PORT: storm prio 3 dir rx from $SENDER" "$TMP/text"
	says "alarm-time 3 mismatch 5 restored 3 storm 3" \
		jq -Rnr '[inputs | fromjson | "\(.event) \(.prio)"] | unique[]' "$TMP/json"
	says "$PORT $(<"/sys/class/net/$PORT/ifindex") rx $SENDER" \
		jq -rn 'first(inputs | select(.event == "storm")) | .dev, .ifindex, .dir, .mac' "$TMP/json"
	expect "the other port's events" "$(<"$TMP/other")" = ""
}

monitor_overrun()
{
	local rmem=/proc/sys/net/core/rmem_default size

	add_port "$PORT" "$IF_A"
	size=$(<"$rmem")
	defer sysctl "net.core.rmem_default=$size"
	echo 4608 >"$rmem"
	start_monitor text monitor
	echo "$size" >"$rmem"

	kill -STOP "$MONITOR"
	send_pause 0xff
	kill -CONT "$MONITOR"
	wait_for 10 grep -q "events were lost" "$TMP/text.err"
	wait_for 10 grep -q mismatch "$TMP/text"
}

without_modules()
{
	local status=0

	weir_only "netlink family"
	start_monitor text monitor
	defer load_swdcb
	defer load_driver
	rmmod swdcb rdma_weir
	wait_for 10 grep -q "swdcb was unloaded" "$TMP/text.err"
	wait "$MONITOR" || status=$?
	expect "the monitor's status" "$status" = 2
	exits 2 "modprobe swdcb" weirctl port show
	exits 2 "modprobe rdma_weir" weirctl cc show
}

begin_test weirctl dcb ethtool jq python3 setpriv
load_swdcb || bail "cannot load swdcb"
{
	name_init_netns "$NS_A" && add_veth "$NS_A" "$IF_A" "$NS_A" "$IF_B" &&
		ip link set "$IF_A" up && ip link set "$IF_B" up
} || bail "cannot make a veth pair"

ktap_set_plan 33
check "help at every level" help_everywhere
check "bad usage gets one line and status 1" bad_usage
check "port: every setting comes back, as JSON and as text" port_round_trip
check "port: units and letter case as people type them" port_units
check "port: a percentage may have decimals" fractions
check "port: the boundary and its cap on RoCE" boundary
check "port: the shared buffer, its reserve, and alpha in each spelling" shared_buffer
check "port: the headroom, and the stall timeout that ethtool also sets" headroom_and_stall_timeout
check "port: the peaks stay until they are cleared" peaks
check "port: lists of priorities, shares of a buffer, and auto" groups_and_shares
check "port and qos list this namespace's ports, whatever their names" lists_ports
check "port: a refusal gives the kernel's reason and changes nothing" port_refusals
check "qos: dcb shows what was set, and the rest is kept" qos_to_dcb
check "qos: eight flags mean what they do to mlnx_qos" priority_flags
check "qos: shows what dcb set" dcb_to_qos
check "qos and restore take DSCPs by the names that dcb prints" dscp_names
check "qos: the trust list is the one that dcb apptrust has" trust
check "qos: without APP trust, setting it is refused and changes nothing" no_trust
check "qos: a failed step puts back the earlier ones" qos_refusals
check "cc: each role by priority, and both at once" cc_roles
check "cc: every parameter takes its range, and a refusal names it" cc_parameters
check "cc: restore knows the same ranges" cc_ranges_in_files
check "cc: a profile comes first, and keeps the switches" cc_profiles
check "cc: list has each profile, with its own parameters" cc_list
check "cc: those are set and shown by name, and a refusal says why" cc_own_parameters
check "cc: bash completes their names" cc_completion
check "cc: the default traffic class, in each spelling, outlasts a profile" cc_traffic_class
check "cc: spray is off by default, and outlasts a profile" cc_spray
check "doctor judges the priority of that class" doctor_knows_the_class
check "an unprivileged user may show but not set" unprivileged
check "monitor: events as text and as JSON, of one port or of all" monitor_events
check "monitor: says that events were lost, and goes on" monitor_overrun
check "a module that is missing, or leaves, is named" without_modules
ktap_finished
