# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The tests that inflict faults under load source this file, after lib.sh.

# shellcheck source=selftests/lib/scsi.sh
. "$SELFTESTS/lib/scsi.sh"
# shellcheck source=selftests/lib/testbed.sh
. "$SELFTESTS/lib/testbed.sh"
# shellcheck source=selftests/lib/loads.sh
. "$SELFTESTS/lib/loads.sh"
# shellcheck source=selftests/lib/faults.sh
. "$SELFTESTS/lib/faults.sh"

begin_stress_test()
{
	begin_test ethtool nsenter nvme taskset weirctl \
		"$SELFTESTS"/programs/{load/verbs,pfc/stream}
	[ "$TYPE" = weir ] || skip_all "$TYPE cannot be taken from its programs"
	prepare_for_loads || skip_all "needs the loop, nvme-rdma and nvmet-rdma modules"
	prepare_for_testbeds || skip_all "needs the bonding, bridge and vrf modules"
	RANDOM=${WEIR_SEED:-1}
	note "seed ${WEIR_SEED:-1}; $(has_iser && echo with || echo "this kernel has no") iSER"
}

# pick VALUE...: sets PICK to one of the values at random. Printing it would need a
# subshell, whose RANDOM does not follow the seed.
pick()
{
	shift $((RANDOM % $#))
	# shellcheck disable=SC2034
	PICK=$1
}
