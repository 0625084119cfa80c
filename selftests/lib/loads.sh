# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starts and watches the loads of programs/load/, which verify all the data that they
# move. They run on a testbed (testbed.sh). Call these under `set -e`.

# The seconds that a load may take to recover. Kernel consumers take up to half a minute
# to give up on a connection.
RECOVERY=$(time_is_counted && echo 45 || echo "$PATIENCE")
LOADS=()
declare -A LOAD_PID

# start_load NAME PROGRAM ARGUMENT...
start_load()
{
	echo 0 0 >"$TMP/$1.status"
	"$SELFTESTS/programs/load/$2" "$TMP/$1.status" "${@:3}" &
	LOADS+=("$1")
	LOAD_PID[$1]=$!
	defer kill -KILL $!
}

# read_load NAME: sets DONE and FAILED to the load's counts of operations and of failures.
read_load()
{
	kill -0 "${LOAD_PID[$1]}" 2>/dev/null || fail "the $1 load has ended"
	read -r DONE FAILED <"$TMP/$1.status"
}

start_verbs_loads()
{
	start_load verbs-a verbs "$DEV_A" "$IP4_A" "$DEV_B" "$IP4_B"
	start_load verbs-b verbs "$DEV_B" "$IP4_B" "$DEV_A" "$IP4_A"
}

start_nvme_load()
{
	export_disk 1
	connect_disk rdma --ctrl-loss-tmo=-1 --reconnect-delay=1 --keep-alive-tmo=5 --queue-size=16
	start_load nvme disk "$DISK" "$BACKING"
}

has_iser()
{
	[ -d /sys/module/ib_iser ]
}

start_iser_load()
{
	export_iser "$IP4_B" 1
	login_iser "$IP4_B"
	start_load iser disk "$DISK" "$BACKING"
}

prepare_for_loads()
{
	load_nvme || return
	load_lio iscsi_target_mod ib_isert ib_iser 2>/dev/null || true
}

start_loads()
{
	start_nvme_load
	! has_iser || start_iser_load
	start_verbs_loads
	expect_progress
}

has_done()
{
	read_load "$1"
	[ "$DONE" -ge "$2" ]
}

# Waits until each load has completed more operations than it had in flight, which shows
# that new requests work too.
expect_progress()
{
	local load
	local -A goal

	for load in "${LOADS[@]}"; do
		read_load "$load"
		goal[$load]=$((DONE + 6))
	done
	for load in "${LOADS[@]}"; do
		wait_for "$RECOVERY" has_done "$load" "${goal[$load]}"
	done
}

# count_failures LOAD...: sets FAILURES.
count_failures()
{
	local load

	FAILURES=0
	for load; do
		read_load "$load"
		FAILURES=$((FAILURES + FAILED))
	done
}

# Each load verifies its data once more as it exits. A disk that is cut off must be
# disconnected first, so that its pending requests fail.
stop_loads()
{
	local load

	kill -TERM "${LOAD_PID[@]}"
	[ -z "${LOAD_PID[nvme]:-}" ] || nvme disconnect -n "$NQN" >/dev/null
	[ -z "${LOAD_PID[iser]:-}" ] || iscsiadm -m node -T "$IQN" --logout >/dev/null || true
	for load in "${LOADS[@]}"; do
		wait_for "$PATIENCE" has_exited "${LOAD_PID[$load]}"
		wait "${LOAD_PID[$load]}" || fail "the $load load found a fault"
	done
}
