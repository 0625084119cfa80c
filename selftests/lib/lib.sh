# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every selftest sources this file. A test looks like this:
#
#	# lab: stable counted	(optional: also run under QEMU, in counted time)
#	. "$(dirname "$0")/../lib/lib.sh"
#	begin_test rping	(root, these tools, the driver; cleans up at exit)
#	topo_routed		(see lib/topology.sh)
#	ktap_set_plan 1
#	check "what it shows" some_function
#	ktap_finished
#
# TYPE=rxe runs a test on Soft-RoCE, which shows that the test itself is right.

TYPE=${TYPE:-weir}
SELFTESTS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
SELFTESTS=${SELFTESTS%/lib}
WEIR_KO=${WEIR_KO:-$SELFTESTS/../drivers/infiniband/sw/weir/rdma_weir.ko}
SWDCB_KO=${SWDCB_KO:-$SELFTESTS/../drivers/net/swdcb/swdcb.ko}
PATH=$SELFTESTS/../scripts/weirctl:$PATH

# shellcheck source=selftests/lib/harness.sh
. "$SELFTESTS/lib/harness.sh"
# shellcheck source=selftests/lib/device.sh
. "$SELFTESTS/lib/device.sh"
# shellcheck source=selftests/lib/topology.sh
. "$SELFTESTS/lib/topology.sh"
# shellcheck source=selftests/lib/traffic.sh
. "$SELFTESTS/lib/traffic.sh"
# shellcheck source=selftests/lib/queue.sh
. "$SELFTESTS/lib/queue.sh"
# shellcheck source=selftests/lib/nvme.sh
. "$SELFTESTS/lib/nvme.sh"
