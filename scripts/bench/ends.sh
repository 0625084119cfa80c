# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The two ends in one guest, and giving them to one driver at a time.

# Room for a path MTU of 4096.
MTU=4200

# in_namespaces: A - veth - B
in_namespaces()
{
	add_netns "$NS_A"
	add_netns "$NS_B"
	join_hosts
}

# The same in the initial namespace, the only one that NVMe-oF knows.
in_init_net()
{
	name_init_netns "$NS_A"
	name_init_netns "$NS_B"
	join_hosts
	force_wire "$IF_A" "$IP4_A" "$IP4_B"
	force_wire "$IF_B" "$IP4_B" "$IP4_A"
	demote_local_table
}

loaded_modules()
{
	cut -d ' ' -f 1 /proc/modules | tac
}

# borrow COMMAND...: the modules that it loads are unloaded again.
borrow()
{
	local before module rc=0

	before=$(loaded_modules)
	"$@" || rc=$?
	for module in $(loaded_modules | grep -vxF "$before"); do
		defer wait_for 20 rmmod "$module"
	done
	return "$rc"
}

borrow_core()
{
	borrow modprobe -a ib_uverbs rdma_ucm
}

# attach NAMESPACE DEVICE NETDEV ADDRESS: prints the index of the address's GID.
attach()
{
	borrow load_driver
	add_link "$1" "$2" "$3"
	wait_for 20 gid_index "$1" "$2" "$4"
}

# at_b FUNCTION...: where B's kernel is.
at_b()
{
	"$@"
}

# use_driver TYPE: the two drivers cannot be loaded together, so it is for one turn.
use_driver()
{
	TYPE=$1 DEV_A=$1_bench_a DEV_B=$1_bench_b
	GID4_A=$(attach "$NS_A" "$DEV_A" "$IF_A" "$IP4_A")
	GID4_B=$(at_b attach "$NS_B" "$DEV_B" "$IF_B" "$IP4_B")
	# rxe may fail its first connection to a neighbour that it does not know.
	on_a ping -q -c 1 -w 10 -I "$IP4_A" "$IP4_B" >/dev/null
}

use_column()
{
	case $COLUMN in
	tcp) rm -f "$TMP"/tcp-* ;;
	floor) borrow insmod "$BENCH/floor/weir_floor.ko" ;;
	*) use_driver "$COLUMN" ;;
	esac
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
	borrow load_driver
}
