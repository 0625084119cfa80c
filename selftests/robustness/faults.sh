#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inflicts faults and removals under verified NVMe-oF, iSER and verbs load.
# lab: stress lockstep

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/stress.sh
. "$SELFTESTS/lib/stress.sh"

# run_faults BONDED SIDE "FAULT..." remove|remove_in_trouble REMOVAL
run_faults()
{
	local fault

	topo_testbed "$1"
	start_loads
	for fault in $3; do
		echo "$fault"
		survive_fault "$fault" "$2"
	done
	"$4" "$5" "$2"
	note "$5: $TOOK ms"
	stop_loads
}

# check_faults "FAULT..." HOW REMOVAL BONDED SIDE: reports one run_faults. The storage
# initiators are always on side a.
check_faults()
{
	check "bond on $4, at $5: ${1:+$1, then }$3${2#remove}" run_faults "$4" "$5" "$1" "$2" "$3"
}

# Runs every fault and every removal once, at a side that the seed picks.
check_each_once()
{
	local faults="${MILD_FAULTS[*]} ${HARSH_FAULTS[*]}" removal bonded

	ktap_set_plan "${#REMOVALS[@]}"
	for removal in "${REMOVALS[@]}"; do
		pick a b && bonded=$PICK
		pick a b
		check_faults "$faults" remove_in_trouble "$removal" "$bonded" "$PICK"
		faults=
	done
}

# Runs every fault and removal at both sides, and each removal on a working network too.
check_combinations()
{
	local faults side removal

	ktap_set_plan $((4 * ${#REMOVALS[@]}))
	for side in a b; do
		faults="${MILD_FAULTS[*]} ${HARSH_FAULTS[*]}"
		for removal in "${REMOVALS[@]}"; do
			check_faults "$faults" remove "$removal" "${OTHER[$side]}" "$side"
			faults=${faults:+fail_over}
			check_faults "$faults" remove_in_trouble "$removal" "$side" "$side"
			faults=
		done
	done
}

begin_stress_test
if [ -n "${WEIR_LONG:-}" ]; then
	check_combinations
else
	check_each_once
fi
ktap_finished
