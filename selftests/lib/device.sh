# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Loads the modules, and reads an RDMA device's GIDs, counters and QP state.

# load_module TYPE: prefers the checkout's rdma_weir.ko to an installed one.
load_module()
{
	local depends

	[ ! -d "/sys/module/rdma_$1" ] || return 0
	if [ "$1" != weir ] || [ ! -f "$WEIR_KO" ]; then
		modprobe "rdma_$1"
		return
	fi
	IFS=, read -ra depends < <(modinfo -F depends "$WEIR_KO")
	[ "${#depends[@]}" = 0 ] || modprobe -a "${depends[@]}" || return
	insmod "$WEIR_KO"
}

MAXRATE_KBPS=/sys/module/swdcb/parameters/maxrate_kbps

# Prints what an installation's modprobe rule would pass to swdcb.
swdcb_options()
{
	"$SELFTESTS/../scripts/package/swdcb-options"
}

# set_maxrate_kbps VALUE: sets the parameter until the check ends.
set_maxrate_kbps()
{
	defer eval "echo $(<"$MAXRATE_KBPS") >$MAXRATE_KBPS"
	echo "$1" >"$MAXRATE_KBPS"
}

# mock_dcb VERSION: for the rest of the check, dcb only prints that version.
mock_dcb()
{
	printf '#!/bin/sh\necho "dcb utility, iproute2-%s"\n' "$1" |
		install -D /dev/stdin "$TMP/mock/dcb"
	defer rm -f "$TMP/mock/dcb"
	PATH=$TMP/mock:$PATH
}

load_swdcb()
{
	[ ! -d /sys/module/swdcb ] || return 0
	if [ -f "$SWDCB_KO" ]; then
		insmod "$SWDCB_KO" "$(swdcb_options)"
	else
		modprobe swdcb
	fi
}

load_driver()
{
	[ -d /sys/module/rdma_ucm ] || modprobe -a ib_uverbs rdma_ucm || return
	load_module "$TYPE"
}

# gid_of ADDRESS: prints the GID of an IPv4 or IPv6 address, as sysfs writes it.
gid_of()
{
	local address=$1 head tail groups=() text

	if [[ $address = *.* ]]; then
		IFS=. read -ra groups <<<"$address"
		printf '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x\n' "${groups[@]}"
		return
	fi
	IFS=: read -ra head <<<"${address%::*}"
	tail=()
	[[ $address != *::* ]] || IFS=: read -ra tail <<<"${address#*::}"
	while ((${#head[@]} + ${#tail[@]} < 8)); do
		head+=(0)
	done
	groups=("${head[@]}" "${tail[@]}")
	printf -v text '%04x:' "${groups[@]/#/0x}"
	echo "${text%:}"
}

# gid_index NAMESPACE DEVICE ADDRESS: prints the index of the address's GID, or fails if
# the device has no such GID.
gid_index()
{
	local file

	# A table has hundreds of entries; the tests fill only its start.
	file=$(ip netns exec "$1" grep -slxF "$(gid_of "$3")" \
		"/sys/class/infiniband/$2/ports/1/gids/"{0..15})
	[ -n "$file" ] && echo "${file##*/}"
}

has_gid()
{
	gid_index "$@" >/dev/null
}

# wait_gid NAMESPACE DEVICE ADDRESS: GIDs appear a moment after their addresses.
wait_gid()
{
	wait_for 20 has_gid "$@"
}

# qp_state DEVICE NAME: prints the greatest value of the driver's attribute NAME among
# the device's RC QPs.
qp_state()
{
	rdma -dd resource show qp link "$1/1" type RC | awk -v name="drv_$2" '
		{
			for (i = 1; i < NF; i++)
				if ($i == name && (most == "" || $(i + 1) > most + 0))
					most = $(i + 1)
		}
		END { if (most == "") exit 1; print most }'
}

# qp_has DEVICE NAME OPERATOR VALUE: compares what qp_state prints. It fails if there is no QP yet.
qp_has()
{
	test "$(qp_state "$1" "$2")" "$3" "$4" 2>/dev/null
}

# qp_is_limited DEVICE: succeeds if congestion control limits the rate of one of its RC QPs.
qp_is_limited()
{
	[[ $(qp_state "$1" rate_mbps) = [1-9]* ]]
}

# counter DEVICE NAME: prints a counter of `rdma statistic`, or fails if there is none such.
counter()
{
	local text

	text=$(rdma statistic show link "$1/1") || return
	[[ $text =~ [[:space:]]$2\ ([0-9]+) ]] || {
		echo "$1 has no counter $2" >&2
		return 1
	}
	echo "${BASH_REMATCH[1]}"
}

# netdev_counter NAMESPACE NETDEV NAME
netdev_counter()
{
	ip netns exec "$1" cat "/sys/class/net/$2/statistics/$3"
}
