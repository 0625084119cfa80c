#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds one testbed after another. Each gets random faults, some of them at once, and
# ends with a random removal.
# lab: long stress parallel smp

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/stress.sh
. "$SELFTESTS/lib/stress.sh"

DURATION=${WEIR_STRESS:+1800}

random_fault()
{
	local fault side other

	pick "${MILD_FAULTS[@]}" "${HARSH_FAULTS[@]}" && fault=$PICK
	pick a b && side=$PICK
	# These two faults can run beside any other.
	pick delay_packets unplug_cpu true true && other=${PICK/"$fault"/true}
	[ -e "$SECOND_CPU" ] || other=${other/unplug_cpu/true}

	echo "$fault at $side, with $other"
	"$other" "${OTHER[$side]}" &
	survive_fault "$fault" "$side"
	wait $!
	FAULTS=$((FAULTS + 1))
	[ "$other" = true ] || FAULTS=$((FAULTS + 1))
}

# soak_testbed SEED
soak_testbed()
{
	local count how removal load checked=0 FAULTS=0

	RANDOM=$1
	pick a b
	topo_testbed "$PICK"
	start_loads
	for ((count = RANDOM % 12; count; count--)); do
		random_fault
	done

	expect_progress
	for load in "${LOADS[@]}"; do
		read_load "$load"
		checked=$((checked + DONE))
	done
	pick remove remove_in_trouble && how=$PICK
	pick "${REMOVALS[@]}" && removal=$PICK
	pick a b
	"$how" "$removal" "$PICK"
	stop_loads
	note "$FAULTS faults, $checked operations, $removal${how#remove} in $TOOK ms"
}

begin_stress_test
end=$((SECONDS + ${DURATION:-120}))
for ((testbeds = 0; SECONDS < end; testbeds++)); do
	check "testbed $((testbeds + 1))" soak_testbed "$RANDOM"
done
ktap_set_plan "$testbeds"
ktap_finished
