# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The benchmark's workloads, called rows, and the options that select among them.

ALL_PARTS='native counted wall guests cpus qps setup mr odp swdcb stacked gro flood'
ROUNDS=${ROUNDS:-3}
TRANSPORTS=${TRANSPORTS:-weir rxe tcp}

# Each row is GROUP|NAME|TITLE|COMMAND. The command prints a line for each figure: the number,
# then its label. WRITEs have a group of their own, which counted time leaves out, because
# ib_write_bw can only poll, and polling would be counted as work.
TABLE=(
	'bulk|read-4096|64 KiB READ, path MTU 4096|bandwidth read 4096'
	'bulk|read-1024|64 KiB READ, path MTU 1024|bandwidth read 1024'
	'bulk|send-4096|64 KiB SEND, path MTU 4096|bandwidth send 4096'
	'bulk|send-1024|64 KiB SEND, path MTU 1024|bandwidth send 1024'
	'polled|write-4096|64 KiB WRITE, path MTU 4096|bandwidth write 4096'
	'polled|write-1024|64 KiB WRITE, path MTU 1024|bandwidth write 1024'
	'small|rate|64-byte SEND|message_rate'
	'small|latency|64-byte READ|latency'
	'nvme|nvme-randread|NVMe-oF 4 KiB random read|disk_load randread 4k'
	'nvme|nvme-randwrite|NVMe-oF 4 KiB random write|disk_load randwrite 4k'
	'nvme|nvme-read|NVMe-oF 128 KiB sequential read|disk_load read 128k'
	'nvme|nvme-write|NVMe-oF 128 KiB sequential write|disk_load write 128k'
	'native|write-4096|1 MiB WRITE, path MTU 4096|bandwidth write 4096'
	'native|send-4096|1 MiB SEND, path MTU 4096|bandwidth send 4096'
	'native|read-4096|1 MiB READ, path MTU 4096|bandwidth read 4096'
	'native|write-1024|1 MiB WRITE, path MTU 1024|bandwidth write 1024'
	'native|send-1024|1 MiB SEND, path MTU 1024|bandwidth send 1024'
	'native|read-1024|1 MiB READ, path MTU 1024|bandwidth read 1024'
	'tunnel|vxlan-write|1 MiB WRITE, path MTU 1024, VXLAN|bandwidth write 1024'
	'tunnel|vxlan-send|1 MiB SEND, path MTU 1024, VXLAN|bandwidth send 1024'
	'tunnel|vxlan-read|1 MiB READ, path MTU 1024, VXLAN|bandwidth read 1024'
	'cpus|cpus-send|64 KiB SEND|two_cpus send'
	'cpus|cpus-read|64 KiB READ|two_cpus read'
	'qps|qps-send|64 KiB SEND|many_qps send'
	'qps|qps-read|64 KiB READ|many_qps read'
	'setup|setup-1000|1,000 QPs|qp_cost 1000'
	'setup|setup-10000|10,000 QPs|qp_cost 10000'
	'mr|mr-100|Registering 100 MiB|registration 100'
	'mr|mr-1024|Registering 1 GiB|registration 1024'
	'odp|pinned-read|64 KiB READ, pinned|bandwidth read 4096'
	'odp|odp-read|64 KiB READ, on demand|bandwidth read 4096 --odp'
	'odp|pinned-send|64 KiB SEND, pinned|bandwidth send 4096'
	'odp|odp-send|64 KiB SEND, on demand|bandwidth send 4096 --odp'
	'odp|odp-register|Registering 64 GiB on demand|registration 65536 odp'
	'stacked|vlan|64 KiB SEND, path MTU 1024, VLAN|stacked_bandwidth vlan'
	'stacked|bond|64 KiB SEND, path MTU 1024, bond|stacked_bandwidth bond'
	'stacked|bridge|64 KiB SEND, path MTU 1024, bridge|stacked_bandwidth bridge'
	'stacked|macvlan|64 KiB SEND, path MTU 1024, macvlan|stacked_bandwidth macvlan'
	'stacked|vxlan|64 KiB SEND, path MTU 1024, VXLAN|stacked_bandwidth vxlan'
	'flood|flood-none|64-byte READ alone|latency_beside'
	'flood|flood-send|64-byte READ beside SENDs|latency_beside send'
	'flood|flood-read|64-byte READ beside READs|latency_beside read'
)

# groups_of PART
groups_of()
{
	case $1 in
	counted) echo bulk small nvme ;;
	wall | guests | hosts) echo bulk polled small nvme ;;
	native) echo native tunnel ;;
	swdcb | gro) echo bulk ;;
	*) echo "$1" ;;
	esac
}

# is_among WORD 'PATTERN...'
is_among()
{
	local patterns pattern

	read -ra patterns <<<"$2"
	for pattern in "${patterns[@]}"; do
		# shellcheck disable=SC2053
		[[ $1 != $pattern ]] || return 0
	done
	return 1
}

# chosen_rows PART ['GROUP...']: prints the part's rows that are in these groups and match ROWS.
chosen_rows()
{
	local row group name groups

	groups=$(groups_of "$1")
	for row in "${TABLE[@]}"; do
		group=${row%%|*} name=${row#*|}
		if is_among "$group" "$groups" && is_among "$group" "${2:-*}" &&
			is_among "${name%%|*}" "${ROWS:-*}"; then
			echo "${row#*|}"
		fi
	done
}

# option_error PART...: prints what is wrong with the options, if anything is.
option_error()
{
	local part transport rows=''

	[[ $ROUNDS =~ ^[1-9][0-9]*$ ]] || echo "ROUNDS is '$ROUNDS'; it must be a number above 0"
	for transport in $TRANSPORTS; do
		is_among "$transport" 'weir rxe tcp' ||
			echo "TRANSPORTS has '$transport'; it may have: weir rxe tcp"
	done
	for part; do
		rows+=$(chosen_rows "$part")
	done
	[ -n "$rows" ] || echo "ROWS is '${ROWS:-}'; it must match some of:" \
		"$(for part; do ROWS='' chosen_rows "$part"; done | cut -d '|' -f 1 | sort -u | xargs)"
}
