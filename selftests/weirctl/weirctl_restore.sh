#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests weirctl save and restore: every setting comes back, and a file that fails
# changes nothing.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/mock_cc.sh
. "$SELFTESTS/lib/mock_cc.sh"

# The sample files in restore/ name these netdevs, and also IF_A and DEV_A.
PORT=weir-dcb0 OTHER=weir-dcb1 IF_C=weir-c
SAVED=$SELFTESTS/weirctl/restore/v1-saved.conf TYPED=$SELFTESTS/weirctl/restore/v1-typed.conf

remove_links()
{
	rdma link del "$DEV_A" || true
	ip -force -batch - <<<"link del $PORT"$'\n'"link del $OTHER" || true
}

# Prints the settings as tools other than `weirctl save` show them, without ifindexes
# and carrier states.
snapshot()
{
	local object

	{
		ip -o link show type swdcb
		# The dcb of iproute2 6.1 fails at the second line of a batch.
		for object in app pfc ets maxrate buffer; do
			dcb -N "$object" show dev "$PORT"
		done
		weirctl port show
		weirctl cc show
	} | sed -E 's/^[0-9]+: //; s/ (state|qdisc) \w+//g; s/NO-CARRIER,|,LOWER_UP|,M-DOWN//g'
}

# statements: copies standard input without its comments and blank lines.
statements()
{
	local line

	while read -r line; do
		[[ $line != [a-z]* ]] || echo "$line"
	done
}

# saves TEXT: expects `weirctl save` to print the statements of TEXT.
saves()
{
	weirctl save >"$TMP/saved"
	[ "$(statements <"$TMP/saved")" = "$(statements <<<"$1")" ] ||
		fail "expected:"$'\n'"$1"$'\n'"saved:"$'\n'"$(<"$TMP/saved")"
}

# restores ACTIONS ARGUMENT...: runs `weirctl restore`, and expects it to report
# ACTIONS, which has a word for each device.
restores()
{
	local action actions=()

	weirctl restore "${@:2}" >"$TMP/out"
	while read -r _ action; do
		actions+=("$action")
	done <"$TMP/out"
	expect "restore ${*:2}" "${actions[*]}" = "$1"
}

# refuses STATUS TEXT COMMAND...: expects that exit status, no standard output, and one
# line of standard error that contains TEXT.
refuses()
{
	local status=0 lines

	"${@:3}" >"$TMP/out" 2>"$TMP/err" || status=$?
	mapfile -t lines <"$TMP/err"
	[[ $status = "$1" && ${#lines[@]} = 1 && ${lines[0]} = *"$2"* && ! -s $TMP/out ]] ||
		fail "${*:3}: expected $1 and '$2', got $status and '${lines[*]}'"
}

# The sample's lines are commands, so running them with the real tools shows what the
# sample means.
made_by_hand()
{
	local words

	defer remove_links
	ip -batch - <<-EOF
	link add link $IF_A name $PORT mtu 1400 address 02:00:00:00:0a:01 up type swdcb
	link add link $IF_C name $OTHER type swdcb
	EOF
	rdma link add "$DEV_A" type weir netdev "$PORT"
	while read -ra words; do
		case ${words[0]:-} in
		dcb) "${words[@]}" ;;
		port | qos | cc) weirctl "${words[@]}" ;;
		esac
	done <"$SAVED"
	snapshot >"$TMP/by-hand"
	saves "$(<"$SAVED")"
}

# From here on, each check leaves the sample in force.
from_nothing()
{
	restores "add add add" check "$SAVED"
	saves "version 1"
	restores "add add add" "$SAVED"
	snapshot | diff "$TMP/by-hand" -
	saves "$(<"$SAVED")"
}

twice()
{
	local index

	index=$(<"/sys/class/net/$PORT/ifindex")
	weirctl save "$TMP/first"
	restores "keep keep keep" "$TMP/first"
	weirctl save | cmp - "$TMP/first"
	expect "the port's index" "$(<"/sys/class/net/$PORT/ifindex")" = "$index"
}

as_typed()
{
	local text

	restores "keep keep keep" "$TYPED"
	text=$(<"$TYPED")
	text=${text// /$'\xc2\xa0'}
	printf '\xef\xbb\xbf%s' "${text//$'\n'/$'\r\n'}" >"$TMP/windows"
	restores "keep keep keep" "$TMP/windows"
	text=$(<"$SAVED")
	text=${text//$'\n'/$'\r'}
	restores "keep keep keep" - <<<"${text^^}"
	saves "$(<"$SAVED")"
}

BARE="version 1
link add $PORT type swdcb netdev $IF_A
link add $OTHER type swdcb netdev $IF_C
link add $DEV_A type weir netdev $PORT"

# The first restore shrinks a buffer below its thresholds, and the second raises the
# thresholds above that buffer.
to_defaults_and_back()
{
	restores "change change change" - <<<"$BARE"
	saves "$BARE"
	dcb app add dev "$PORT" stream-port-prio 4420:2 4420:7 4420:5
	restores "change change change" "$TYPED"
	snapshot | diff "$TMP/by-hand" -
	saves "$(<"$SAVED")"
}

without_link_add()
{
	local text

	defer weirctl restore "$SAVED"
	restores "change change" - <<-EOF
	version 1
	port set dev $PORT rate 100mbit
	dcb buffer set dev $PORT buffer-size 3:1280k
	cc set dev $DEV_A rp_ai_rate 21
	EOF
	text=$(<"$SAVED")
	text=${text/rate 200mbit/rate 100mbit} text=${text/3:1m/3:1280k}
	saves "${text/rp_ai_rate 20/rp_ai_rate 21}"
	# xon was auto, and is half of the new buffer.
	[[ $(weirctl port show dev "$PORT" prio 3) = *" xoff 768k xon 640k "* ]]
}

# The order of two lines matters only if they set the same thing.
qos_on_several_lines()
{
	defer weirctl restore "$SAVED"
	weirctl restore - <<-EOF
	$BARE
	dcb app add dev $PORT dscp-prio 10:1
	qos set dev $PORT cnp-prio 6 dscp 20:2
	dcb pfc set dev $PORT prio-pfc 2:on
	qos set dev $PORT dscp 26:3 pfc 3
	dcb pfc set dev $PORT prio-pfc 4:on
	EOF
	saves "${BARE/$IF_A/$IF_A$'\n'qos set dev $PORT dscp 10:1,26:3,48:6 pfc 3,4}"
}

# bad_lines: reads lines of STATUS|COMPLAINT|LINE. Puts each LINE in the middle of a
# good file, and expects restore to refuse the file.
bad_lines()
{
	local status text line

	while IFS='|' read -r status text line; do
		printf '%s\n\n# Line 6\r\n%b\nport set dev %s rate 1g\n' "$BARE" "$line" "$PORT" \
			>"$TMP/bad"
		refuses "$status" "$TMP/bad:7: $text" weirctl restore "$TMP/bad"
	done
	saves "$(<"$SAVED")"
}

bad_files()
{
	refuses 1 "stdin:1: the file is of version 2, and this weirctl reads only version 1" \
		weirctl restore - <<<$'version 2 {\n\\'
	bad_lines <<-EOF
	1|rate "200mbps": the unit may mean|port set dev $PORT rate 200mbps
	1|prio 3: xon (204800 bytes) must be below xoff|port set dev $PORT prio 3 xon 200k
	1|rp_gd 12 is out of range (10 to 11)|cc set dev $DEV_A rp_gd 12
	2|there is no netdev "weir-none"|link add weir-dcb2 type swdcb netdev weir-none
	EOF
}

port_names()
{
	local byte

	for byte in 09 0a a0; do
		refuses 1 "cannot be a device's name" weirctl restore check - \
			<<<$'version 1\n'"link add a\\x$byte type swdcb netdev $IF_D"
	done
}

control_bytes()
{
	local name='a\x1b[2J\x9b' start=$'version 1\nlink add'

	refuses 1 "unexpected \"$name\"" weirctl restore - <<<$'version 1\n'"$name"
	not weirctl restore - wait 300ms <<<"$start b type swdcb netdev $name" 2>"$TMP/err"
	[[ $(<"$TMP/err") = *"waiting for $name"$'\n'*"no netdev \"$name\"" ]]

	defer ip link del "${name@E}"
	weirctl restore - <<<"$start $name type swdcb netdev $IF_D" >"$TMP/out"
	expect "the output" "$(<"$TMP/out")" = "$name: add"
	[[ -d /sys/class/net/${name@E} && $(weirctl save) = *"link add $name type"* ]]
}

more_bad_files()
{
	refuses 1 'stdin:1: expected "version 1"' weirctl restore - <<<"${BARE#*$'\n'}"
	refuses 1 'no "version 1" line' weirctl restore /dev/null
	refuses 2 "$TMP/none: No such file" weirctl restore "$TMP/none"
	bad_lines <<-EOF
	1|unexpected "show"|port show
	1|unexpected "help"|cc set help
	1|prio 3: kmax (1048576 bytes) must be within|port set dev $PORT prio 3 kmax 1m
	1|delay 2s is out of range (0us to 1s)|port set dev $PORT delay 2s
	1|shared-buffer 257m is out of range (off to 256m)|port set dev $PORT shared-buffer 257m
	1|reserve 257m is out of range (0 to 256m)|port set dev $PORT reserve 257m
	1|headroom 2g is out of range (auto to 1g)|port set dev $PORT headroom 2g
	1|alpha 129 is out of range (0.000001 to 128)|port set dev $PORT prio 3 alpha 129
	1|alpha 0 is out of range|port set dev $PORT prio 3 alpha 0
	1|prio 3: xoff (269484032 bytes)|port set dev $PORT shared-buffer 1m prio 3 xoff 257m
	1|tc-bw: the shares|dcb ets set dev $PORT tc-tsa 1:ets tc-bw 1:99
	1|prio-tc "8": out of range|dcb ets set dev $PORT prio-tc 1:8
	1|prio 2: its buffer must|dcb buffer set dev $PORT buffer-size 2:1k
	1|ethtype-prio "8915:3": expected|dcb app add dev $PORT ethtype-prio 8915:3
	1|a port has at most 256|dcb app add dev $PORT port-prio $(echo {1..257}:1)
	1|line 2 has added|link add weir-dcb2 type swdcb netdev $IF_A
	1|"dcb%d" cannot be|link add dcb%d type swdcb netdev $IF_D
	1|a NUL byte|p\\0o\\0
	1|a backslash|port set \\\\
	2|there is no weir device "weir-none"|cc set dev weir-none scale 2
	2|lo exists, and is not a swdcb link|link add lo type swdcb netdev $IF_D
	2|$IF_D: it has no DCB|qos set dev $IF_D pfc 3
	EOF
}

# weir refuses a tun device, but only the kernel knows that, so restore cannot find it
# out in advance.
add_tun()
{
	[ -c /dev/net/tun ] || modprobe tun
	ip tuntap add weir-tun mode tun
	defer ip link del weir-tun
}

# The last line is refused after all the others have been applied.
undone()
{
	add_tun
	ip link add weir-spare type dummy
	defer ip link del weir-spare
	refuses 2 "stdin:7: weir_tun: cannot add it" weirctl restore - <<-EOF
	$BARE
	link add weir-dcb2 type swdcb netdev weir-spare
	link add weir_new type weir netdev weir-dcb2
	link add weir_tun type weir netdev weir-tun
	EOF
	snapshot | diff "$TMP/by-hand" -
	saves "$(<"$SAVED")"
	expect "the netdev below" "$(</sys/class/net/weir-spare/operstate)" = down
}

unprivileged()
{
	local as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups weirctl)

	"${as_nobody[@]}" save | cmp - "$TMP/first"
	"${as_nobody[@]}" restore check - <<<"$BARE"
	refuses 2 "not permitted" "${as_nobody[@]}" restore - <<<"$BARE"
}

json()
{
	weirctl -j save "$TMP/file" >"$TMP/json"
	cmp "$TMP/file" "$TMP/first"
	weirctl -j restore check "$TMP/file" >>"$TMP/json"
	expect "the records" "$(jq -sc 'map(.[1])' "$TMP/json")" = "$(printf %s \
		'[{"dev":"weir-dcb1","type":"swdcb","netdev":"weir-c","version":1,"lines":[' \
		'"link add weir-dcb1 type swdcb netdev weir-c down",' \
		'"port set dev weir-dcb1 boundary on roce-rate 50mbit"]},' \
		'{"dev":"weir-dcb1","type":"swdcb","action":"keep"}]')"
}

replacing()
{
	local dir=$TMP/small

	mkdir "$dir"
	mount -t tmpfs -o size=8k none "$dir"
	defer umount "$dir"
	echo old >"$dir/file"
	chmod 640 "$dir/file"
	ln -s file "$dir/link"

	weirctl save "$dir/link"
	cmp "$dir/file" "$TMP/first"
	expect "the mode" "$(stat -c %a "$dir/file")" = 640

	echo old >"$dir/file"
	echo full >"$dir/rest"
	refuses 2 "No space left" weirctl save "$dir/link"
	expect "the file" "$(<"$dir/file")" = old
	expect "the directory" "$(cd "$dir" && echo *)" = "file link rest"
}

appending()
{
	echo old >"$TMP/log"
	weirctl save /dev/stdout >>"$TMP/log"
	expect "the log" "$(<"$TMP/log")" = $'old\n'"$(<"$TMP/first")"
}

# weirctl has its own copy of each profile, to know what it may leave out.
profiles()
{
	local profile

	defer weirctl restore "$SAVED"
	for profile in paper connectx; do
		weirctl restore - <<<"$BARE"$'\n'"cc set dev $DEV_A profile $profile"
		saves "$BARE"$'\n'"cc set dev $DEV_A profile $profile"
	done
}

other_profile()
{
	local set="cc set dev $DEV_A" text

	load_mock_cc
	defer weirctl restore "$SAVED"
	text=$BARE$'\n'"$set rp 3 profile mock"
	weirctl restore - <<<"$text"$'\n'"$set param unused 15"
	saves "$text"
	restores "keep keep keep" - <<<"$text"

	restores "keep keep change" - <<<"$text"$'\n'"$set param unused 11"
	restores change - <<<"version 1"$'\n'"$set param notify 0"
	restores keep - <<<"version 1"$'\n'"$set param unused 11"
	saves "$text"$'\n'"$set param notify 0"$'\n'"$set param unused 11"
	cp "$TMP/saved" "$TMP/mock"
	restores "keep keep keep" "$TMP/mock"

	restores "keep keep change" - <<<"$text"
	restores "keep keep change" - <<<"${text}_acks"
	restores "keep keep change" - <<<"$BARE"
	saves "$BARE"
	remove_links
	restores "add add add" "$TMP/mock"
	weirctl save | cmp - "$TMP/mock"
}

bad_profiles()
{
	local set="cc set dev $DEV_A" before text words

	load_mock_cc
	defer weirctl restore "$SAVED"
	weirctl cc set dev "$DEV_A" profile mock param unused 11 np_min_time_between_cnps 9
	before=$(weirctl cc)
	while IFS='|' read -r text words; do
		refuses 2 "stdin:2: $text" weirctl restore check - \
			<<<"version 1"$'\n'"$set $words"$'\n'"$set rp 3"
	done <<-EOF
	there is no profile absent; load its module|profile absent
	the profile mock has no param gain|param gain 1
	the profile paper has no param unused|profile paper param unused 11
	param unused 9 is out of range (10 to 20)|param unused 9
	rp_gd is for DCQCN, not for the profile mock|rp_gd 10
	EOF

	add_tun
	for words in "profile paper rp_gd 10" "profile mock_acks" "profile mock param unused 12"; do
		refuses 2 "stdin:4: weir_tun: cannot add it" weirctl restore - <<-EOF
		version 1
		$set $words
		${BARE##*$'\n'}
		link add weir_tun type weir netdev weir-tun
		EOF
		expect "the settings after '$words'" "$(weirctl cc)" = "$before"
	done
}

traffic_class()
{
	local text=$BARE$'\n'"cc set dev $DEV_A traffic-class"

	defer weirctl restore "$SAVED"
	weirctl restore - <<<"$text AF31"
	saves "$text 104"
	restores "keep keep change" - <<<"$BARE"
	saves "$BARE"
}

spray()
{
	local text=$BARE$'\n'"cc set dev $DEV_A spray on"

	defer weirctl restore "$SAVED"
	weirctl restore - <<<"$text"
	saves "$text"
	restores "keep keep keep" - <<<"$text"
	restores "keep keep change" - <<<"$BARE"
	saves "$BARE"
}

# Neither setting changes what the port does, until the buffer or the boundary changes.
hidden_settings()
{
	local plain=${BARE/$IF_C/$IF_C$'\n'port set dev $OTHER boundary on} text

	text=${plain/boundary on/boundary on$'\n'port set dev $OTHER prio 2 ecn off
		port set dev $OTHER prio 3 xoff 183500 xon 128k kmin 52428 kmax 157286}
	defer weirctl restore "$SAVED"
	weirctl restore - <<<"$plain"
	restores "keep change keep" - <<<"$text"
	saves "$text"
	restores "keep keep keep" - <<<"$text"

	add_tun
	refuses 2 "cannot add it" weirctl restore - \
		<<<"$plain"$'\n'"link add weir_tun type weir netdev weir-tun"
	saves "$text"
}

SHARING="version 1
link add $PORT type swdcb netdev $IF_A
port set dev $PORT headroom 100k stall-timeout off shared-buffer 2m reserve 0
port set dev $PORT prio 3 xoff 256m alpha 0.007813 kmax 256m
link add $OTHER type swdcb netdev $IF_C
port set dev $OTHER stall-timeout 150ms shared-buffer 2m
port set dev $OTHER prio 3 xoff 10k
link add $DEV_A type weir netdev $PORT"

# The sample has other buffer sizes, so the thresholds and the buffers change together.
shared_buffer()
{
	defer weirctl restore "$SAVED"
	restores "change change change" - <<<"$SHARING"
	saves "$SHARING"
	restores "keep keep keep" - <<<"$SHARING"
	refuses 1 "stdin:2: prio 3: xoff (268435456 bytes) must be within the buffer" \
		weirctl restore - <<<$'version 1\n'"port set dev $PORT shared-buffer off"
	restores "change change keep" - <<<"$BARE"
	saves "$BARE"
}

one_shared_buffer()
{
	local two_sizes=${SHARING/150ms shared-buffer 2m/150ms shared-buffer 3m}
	local complaint="stdin:6: line 3 gives the one shared buffer another size"

	defer weirctl restore "$SAVED"
	refuses 1 "$complaint" weirctl restore - <<<"$two_sizes"
	refuses 1 "$complaint" weirctl restore - partial <<<"$two_sizes"
	weirctl restore - <<<"$two_sizes"$'\n'"port set dev $OTHER shared-buffer 2m"
	saves "$SHARING"

	restores "change change" - <<-EOF
	version 1
	port set dev $PORT shared-buffer 4m
	port set dev $OTHER stall-timeout 150ms
	EOF
	saves "${SHARING//buffer 2m/buffer 4m}"

	# The new port resizes the buffer of two ports that the file does not name.
	add_tun
	refuses 2 "cannot add it" weirctl restore - <<-EOF
	version 1
	link add weir-dcb2 type swdcb netdev $IF_D
	port set dev weir-dcb2 shared-buffer 8m
	link add weir_tun type weir netdev weir-tun
	EOF
	saves "${SHARING//buffer 2m/buffer 4m}"
}

trust()
{
	local text=${BARE/$IF_A/$IF_A$'\n'qos set dev $PORT trust pcp,dscp}

	text=${text/$IF_C/$IF_C$'\n'qos set dev $OTHER trust none}
	[[ $(dcb apptrust show dev "$PORT") = *dscp* ]] || skip "this kernel or dcb has no apptrust"
	defer weirctl restore "$SAVED"
	weirctl restore - <<<"$BARE"
	dcb apptrust set dev "$PORT" order pcp dscp
	dcb apptrust set dev "$OTHER" order
	saves "$text"
	restores "change change keep" - <<<"$BARE"
	saves "$BARE"
	remove_links
	restores "add add add" - <<<"$text"
	saves "$text"
	restores "keep keep keep" - <<<"$text"
}

late_netdev()
{
	local text=$'version 1\nlink add weir-dcb2 type swdcb netdev weir-late' pid

	weirctl restore - wait 60s <<<"$text" 2>"$TMP/waiting" &
	pid=$!
	defer kill "$pid"
	wait_for 10 grep -q "waiting for weir-late" "$TMP/waiting"
	ip link add weir-late type dummy
	defer ip link del weir-late
	wait "$pid"
	expect "the port's carrier" "$(</sys/class/net/weir-dcb2/carrier)" = 1
	not weirctl restore - wait 200ms <<<"${text/late/never}" 2>"$TMP/err"
	[[ $(<"$TMP/err") = *'stdin:2: there is no netdev "weir-never"' ]]
}

# Runs the systemd unit's own command on a file with four netdevs: one that exists, one that is
# late, one that the kernel refuses, and a VLAN that can be made only once its port exists.
at_boot()
{
	local words pid status=0

	add_tun
	read -ra words < <(grep ^ExecStart= "$SELFTESTS/../scripts/weirctl/weir.service")
	cat >"$TMP/boot" <<-EOF
	version 1
	cc set dev WEIR_LATE traffic-class 104
	link add weir_late type weir netdev weir-dcb2
	link add weir-dcb2 type swdcb netdev weir-late
	link add weir_tun type weir netdev weir-tun
	link add weir_vlan type weir netdev weir-vlan
	qos set dev weir-dcb3 pfc 3
	link add weir-dcb3 type swdcb netdev $IF_D
	EOF
	weirctl restore "$TMP/boot" "${words[@]:3}" >"$TMP/out" 2>"$TMP/err" &
	pid=$!
	defer kill "$pid"
	defer ip link del weir-dcb3
	wait_for 10 grep -q "waiting for weir-late" "$TMP/err"
	[[ $(weirctl qos show dev weir-dcb3) = *" pfc 3 "* ]]

	ip link add link weir-dcb3 name weir-vlan type vlan id 5
	wait_for 10 grep -q weir_vlan "$TMP/out"
	ip link add weir-late type dummy
	defer ip link del weir-late
	wait "$pid" || status=$?
	expect "the status" "$status" = 2
	expect "the output" "$(xargs <"$TMP/out")" = \
		"weir-dcb3: add weir_vlan: add weir-dcb2: add weir_late: add"
	grep "boot:5: weir_tun: cannot add it" "$TMP/err"
	[[ $(weirctl cc show dev weir_late) = *"traffic-class 104" ]]
}

partial()
{
	local status=0

	defer weirctl restore "$SAVED"
	restores "keep keep keep" "$TYPED" partial
	refuses 1 "stdin:5: unexpected" weirctl restore - partial <<<"$BARE"$'\nnonsense'

	# The error in the weir device's line keeps that device's port unchanged too.
	weirctl -j restore - partial wait 200ms >"$TMP/json" 2>"$TMP/err" <<-EOF || status=$?
	$BARE
	link add weir-dcb2 type swdcb netdev weir-never
	cc set dev $DEV_A rp_gd 12
	EOF
	expect "the status" "$status" = 2
	expect "the output" "$(<"$TMP/json")" = '{"dev":"weir-dcb1","type":"swdcb","action":"change"}'
	[[ $(<"$TMP/err") = *'stdin:6: rp_gd 12'*'stdin:5: there is no netdev "weir-never"' ]]
	restores "keep change keep" check "$SAVED"
}

odd_names()
{
	local text='version 1
		link add a\x23\x5c\xc2\xa0 type weir netdev weir-X'

	ip link add weir-x type veth peer name weir-X
	defer ip link del weir-x
	ip link add link weir-x name weir-vlan type vlan id 5
	refuses 1 '"WEIR-X" may mean' weirctl restore - <<<"${text/weir-X/WEIR-X}"
	restores add - <<<"$text"
	[ -d $'/sys/class/infiniband/a#\\\xc2\xa0' ]
	[[ $(weirctl save) = *"${text##*$'\t'}"* ]]
	rdma link del $'a#\\\xc2\xa0'

	# The driver binds a VLAN's parent.
	defer rdma link del weir_vlan
	restores add - <<<$'version 1\nlink add weir_vlan type weir netdev weir-vlan'
	restores keep - <<<$'version 1\nlink add weir_vlan type weir netdev weir-vlan'
}

pcp_entries()
{
	[[ $(dcb app help 2>&1) = *pcp-prio* ]] || skip "this dcb has no pcp-prio"
	defer weirctl restore "$SAVED"
	dcb app add dev "$OTHER" pcp-prio 3de:1 5nd:2
	weirctl save "$TMP/file"
	grep -x "dcb app add dev $OTHER pcp-prio 5nd:2 3de:1" "$TMP/file"
	restores "keep change keep" "$SAVED"
	restores "keep change keep" "$TMP/file"
	[[ $(dcb app show dev "$OTHER") = *5nd:2*3de:1* ]]
}

# The parameter starts with the value that suits this system's dcb, which snapshot runs.
maxrate_in_either_unit()
{
	local parameter=/sys/module/swdcb/parameters/maxrate_kbps usual

	usual=$(<"$parameter")
	defer eval "echo $usual >$parameter"
	tr YN NY <<<"$usual" >"$parameter"
	saves "$(<"$SAVED")"
	weirctl restore - <<<"$BARE"
	weirctl restore "$SAVED"
	saves "$(<"$SAVED")"
	echo "$usual" >"$parameter"
	snapshot | diff "$TMP/by-hand" -
}

# B restores the same file, except for the names that must differ. The file maps RoCE's
# UDP port to priority 3.
traffic()
{
	local text

	text=$(<"$SAVED")
	text=${text//$DEV_A/$DEV_B} text=${text//$IF_A/$IF_B} text=${text/0a:01/0b:01}
	on_b ip link add "$IF_C" type dummy
	defer on_b rdma link del "$DEV_B"
	on_b weirctl restore - <<<"$text"
	saves "$(<"$SAVED")"

	ip address add "$IP4_A/24" dev "$PORT"
	ip -n "$NS_B" address add "$IP4_B/24" dev "$PORT"
	wait_gid "$NS_A" "$DEV_A" "$IP4_A"
	wait_gid "$NS_B" "$DEV_B" "$IP4_B"
	run_rping "$IP4_A" "$IP4_B" 5 20000
	[[ $(ethtool -S "$PORT") =~ tx_prio3_bytes:\ ([0-9]+) ]]
	expect "bytes sent at priority 3" "${BASH_REMATCH[1]}" -ge 100000
}

begin_test weirctl dcb ethtool jq rping setpriv
[ "$TYPE" = weir ] || skip_all "$TYPE has no settings to save"
load_swdcb || bail "cannot load swdcb"
IF_D=weir-d IP4_A=192.0.2.1 IP4_B=192.0.2.2
{
	name_init_netns "$NS_A" && add_netns "$NS_B" &&
		add_veth "$NS_A" "$IF_A" "$NS_B" "$IF_B" &&
		add_veth "$NS_A" "$IF_C" "$NS_A" "$IF_D" && ip link set "$IF_A" up
} || bail "cannot make the veth pairs"
defer remove_links

ktap_set_plan 32
check "save writes the version 1 sample for what the tools set up" made_by_hand
check "restore makes the same from nothing, and check makes nothing" from_nothing
check "a second restore keeps the devices, and the file" twice
check "order, units, case, blanks, line ends and a BOM make no difference" as_typed
check "what a file leaves out goes back to its default" to_defaults_and_back
check "a device that the file does not add keeps the rest, and auto stays auto" without_link_add
check "a device's qos lines count as one" qos_on_several_lines
check "a bad file is refused with its line, and changes nothing" bad_files
check "so is one that breaks any other rule" more_bad_files
check "a port's name must be one that the kernel takes" port_names
check "a file cannot write control bytes to the terminal" control_bytes
check "what was done before the kernel refused is undone" undone
check "an unprivileged user may save and check, but not restore" unprivileged
check "both speak JSON" json
check "save replaces a file whole or not at all" replacing
check "save to its own standard output keeps what is there" appending
check "a profile is saved as its name alone" profiles
check "another module's profile is saved with the parameters that differ" other_profile
check "a profile that is missing or misused is refused, and one is put back" bad_profiles
check "the default traffic class is saved, and is 0 if it is left out" traffic_class
check "spray is saved, and is off if it is left out" spray
check "ecn off at a boundary, and thresholds that equal auto, are saved and put back" hidden_settings
check "the shared buffer, headroom and stall timeout are saved, and reset" shared_buffer
check "the shared buffer has one size, which a failed restore puts back" one_shared_buffer
check "a trust list that dcb set is saved, and reset" trust
check "restore waits for a late netdev, but not for ever" late_netdev
check "at boot, a netdev that is late or refused holds up no other" at_boot
check "with partial, each netdev gets all of its lines or none" partial
check "names in two cases, odd names, and a VLAN" odd_names
check "APP entries for a PCP" pcp_entries
check "a maxrate means the same with either value of maxrate_kbps" maxrate_in_either_unit
check "RoCE runs at its priority between two restored hosts" traffic
ktap_finished
