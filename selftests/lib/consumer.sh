# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel consumer in programs/kmod/, which runs a case between A and B.

CONSUMER=weir_consumer_test
CONSUMER_FILE=$SELFTESTS/programs/kmod/$CONSUMER.ko
CASES=/sys/module/$CONSUMER/parameters/run

# need_consumer SKIP-FUNCTION
need_consumer()
{
	[ -f "$CONSUMER_FILE" ] || "$1" "programs/kmod/$CONSUMER.ko is not built"
}

load_consumer()
{
	insmod "$CONSUMER_FILE" dev_a="$DEV_A" gid_a="$GID4_A" \
		dev_b="$DEV_B" gid_b="$GID4_B" && defer rmmod "$CONSUMER"
}

run_case()
{
	echo "$1" >"$CASES"
}

expect_case()
{
	local said

	said=$(LC_ALL=C run_case "$1" 2>&1) && return
	[[ $said != *"not supported"* ]] || skip "needs two x86 CPUs, for their watchpoints"
	fail "$(dmesg | grep "$CONSUMER: " | tail -n 1)"
}

# is_connected NAMESPACE DEVICE
is_connected()
{
	[[ $(ip netns exec "$1" rdma resource show qp link "$2/1") = *"type RC state RTS"* ]]
}

# Sets HOLDER. Its peer answers, and it lets go of A only when its QP there fails.
hold_device()
{
	expect_case outstay_removal &
	# shellcheck disable=SC2034
	HOLDER=$!
	wait_for 20 is_connected "$NS_B" "$DEV_B"
}
