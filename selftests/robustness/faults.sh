#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Faults and removals under verified NVMe-oF, iSER and verbs load.
# lab: stress lockstep

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/stress.sh
. "$SELFTESTS/lib/stress.sh"

# scene BONDED SIDE "FAULT..." remove|remove_in_trouble REMOVAL
scene()
{
	local fault

	topo_site "$1"
	start_loads
	for fault in $3; do
		echo "$fault"
		survive "$fault" "$2"
	done
	"$4" "$5" "$2"
	note "$5: $TOOK ms"
	stop_loads
}

# play "FAULT..." HOW REMOVAL BONDED SIDE: the initiators are on a.
play()
{
	check "bond on $4, at $5: ${1:+$1, then }$3${2#remove}" scene "$4" "$5" "$1" "$2" "$3"
}

# Every fault and every removal once, at a side that the seed picks
each()
{
	local faults="${MILD_FAULTS[*]} ${HARSH_FAULTS[*]}" removal bonded

	ktap_set_plan "${#REMOVALS[@]}"
	for removal in "${REMOVALS[@]}"; do
		pick a b && bonded=$PICK
		pick a b
		play "$faults" remove_in_trouble "$removal" "$bonded" "$PICK"
		faults=
	done
}

# At both sides, and with the network sound as well
all()
{
	local faults side removal

	ktap_set_plan $((4 * ${#REMOVALS[@]}))
	for side in a b; do
		faults="${MILD_FAULTS[*]} ${HARSH_FAULTS[*]}"
		for removal in "${REMOVALS[@]}"; do
			play "$faults" remove "$removal" "${OTHER[$side]}" "$side"
			faults=${faults:+fail_over}
			play "$faults" remove_in_trouble "$removal" "$side" "$side"
			faults=
		done
	done
}

begin_stress_test
if [ -n "${WEIR_LONG:-}" ]; then
	all
else
	each
fi
ktap_finished
