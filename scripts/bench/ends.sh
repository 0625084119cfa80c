# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Sets up the benchmark's two ends, A and B, in one guest, and attaches one driver at a time.

# Room for a path MTU of 4096.
MTU=4200

# in_namespaces: A - veth - B
in_namespaces()
{
	add_netns "$NS_A"
	add_netns "$NS_B"
	join_hosts
}

# Like in_namespaces, but in the initial namespace, the only one that NVMe-oF supports.
in_init_net()
{
	name_init_netns "$NS_A"
	name_init_netns "$NS_B"
	join_hosts
	force_wire "$IF_A" "$IP4_A" "$IP4_B"
	force_wire "$IF_B" "$IP4_B" "$IP4_A"
	demote_local_table
}

# Like in_namespaces, with the addresses on a VXLAN tunnel over the veth.
in_tunnel()
{
	load_for_scope modprobe vxlan
	add_stacked_hosts vxlan add_veth_cable
}

loaded_modules()
{
	cut -d ' ' -f 1 /proc/modules | tac
}

# load_for_scope COMMAND...: runs COMMAND, and defers unloading the modules that it loaded.
load_for_scope()
{
	local before module rc=0

	before=$(loaded_modules)
	"$@" || rc=$?
	for module in $(loaded_modules | grep -vxF "$before"); do
		defer wait_for 20 rmmod "$module"
	done
	return "$rc"
}

load_core_for_scope()
{
	load_for_scope modprobe -a ib_uverbs rdma_ucm
}

# attach_driver NAMESPACE DEVICE NETDEV ADDRESS: prints the GID index of ADDRESS.
attach_driver()
{
	load_for_scope load_driver
	add_link "$1" "$2" "$3"
	wait_for 20 gid_index "$1" "$2" "$4"
}

# at_b FUNCTION...: runs FUNCTION on B's kernel, which is this one unless remote.sh is loaded.
at_b()
{
	"$@"
}

# use_driver TYPE: weir and rxe cannot be loaded together, so the driver stays for one turn only.
use_driver()
{
	TYPE=$1 DEV_A=$1_bench_a DEV_B=$1_bench_b
	GID4_A=$(attach_driver "$NS_A" "$DEV_A" "$IF_A" "$IP4_A")
	GID4_B=$(at_b attach_driver "$NS_B" "$DEV_B" "$IF_B" "$IP4_B")
	# rxe may fail its first connection to a neighbour that it does not know.
	on_a ping -q -c 1 -w 10 -I "$IP4_A" "$IP4_B" >/dev/null
}

use_column()
{
	case $COLUMN in
	tcp) rm -f "$TMP"/tcp-* ;;
	floor) load_for_scope insmod "$BENCH/floor/weir_floor.ko" ;;
	*) use_driver "$COLUMN" ;;
	esac
}

# A module's addresses may change whenever it is loaded, so each turn saves the symbols.
use_profiled_column()
{
	use_column
	[ "$COLUMN" != weir ] || cat /proc/kallsyms >"$SAMPLES.symbols-$EPOCHREALTIME"
}

# The column is GRO or no-GRO. Both ends send single packets with no UDP checksum, as NICs do.
use_zero_checksums()
{
	local gro=off

	[ "$COLUMN" != GRO ] || gro=on
	use_driver weir
	echo 0 >/sys/module/rdma_weir/parameters/udp_checksum
	# A veth passes a packet to GRO only if its sender has no TSO.
	on_a ethtool -K "$IF_A" tso off gro "$gro" >/dev/null
	on_b ethtool -K "$IF_B" tso off gro "$gro" >/dev/null
}

# The column is "veth", or "swdcb" for a port on each end of that.
use_ports()
{
	add_nodes a b
	IP4_A=198.18.1.1 IP4_B=198.18.1.2
	if [ "$COLUMN" = swdcb ]; then
		load_swdcb
		IF_A=to-b IF_B=to-a
		cable a b 1
	else
		IF_A=wire-b IF_B=wire-a
		add_wire a b
		at a ip -batch - <<<"address add $IP4_A/24 dev $IF_A"$'\n'"link set $IF_A up"
		at b ip -batch - <<<"address add $IP4_B/24 dev $IF_B"$'\n'"link set $IF_B up"
	fi
	use_driver weir
}

# The column is IPv4 or IPv6. Each row makes a network of its own.
use_family()
{
	TYPE=weir FAMILY=${COLUMN#IPv}
	load_for_scope load_driver
}
