# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The functions that a scenario's job calls in the guest. job.py writes the job, and results.py
# reads what run N leaves in /out.

set -e
# shellcheck source=selftests/lib/lib.sh
. selftests/lib/lib.sh
# shellcheck source=selftests/lib/fabric.sh
. selftests/lib/fabric.sh

begin_script
load_driver
load_swdcb

# Enough for the headers of the largest path MTU
MTU=4200

# begin_run N TEXT
begin_run()
{
	RUN=$1 PROBES=() STORMS='' CAPTURE=''
	echo "lab: $2"
}

# ip_batch NODE LINE...
ip_batch()
{
	printf '%s\n' "${@:2}" | at "$1" ip -batch -
}

# configure_port NODE NEIGHBOUR PFC-LIST BUFFER PORT-SETTING...
configure_port()
{
	at "$1" weirctl qos set dev "to-$2" dscp 26:3,48:6 pfc "$3"
	[ "$4" = 262144 ] || at "$1" dcb buffer set dev "to-$2" buffer-size "3:$4"
	set_port "$1" "$2" "${@:5}"
	PROBES+=(-c "weir-$1-$$/to-$2/$COUNTERS")
}

# impair_wire NODE NEIGHBOUR DELAY LOSS: netem is below the port, so it affects pause frames too.
impair_wire()
{
	at "$1" tc qdisc add dev "wire-$2" root netem limit 1000000 delay "$3" loss "$4"
}

# add_device HOST SWITCH CC-SETTING...
add_device()
{
	add_rdma "$1" "$2"
	weirctl cc set dev "weir_$1" "${@:3}"
}

# plan_storm HOST SWITCH SECONDS-BEFORE MICROSECONDS-APART COUNT
plan_storm()
{
	local send="nsenter --net=/run/netns/weir-$1-$$ $STREAM frames wire-$2"

	STORMS+="{ sleep $3; $send $4 $5 $(pause_frame 65535); $send 0 1 $(pause_frame 0); } & "
}

# capture_wire NODE NEIGHBOUR
capture_wire()
{
	: >"$TMP/capture.log"
	spawn "$1" tcpdump -i "wire-$2" -Z root -s 128 -B 16384 --immediate-mode \
		-w "/out/run$RUN.pcap" 2>"$TMP/capture.log"
	CAPTURE=$!
	wait_for 60 grep -q listening "$TMP/capture.log"
}

# Prints the uptime and the idle time, in seconds. Waiting for the host's files counts as idle.
times_so_far()
{
	local up idle waiting

	read -r up _ </proc/uptime
	read -r _ _ _ _ idle waiting _ </proc/stat
	echo "$up $((idle + waiting))e-2"
}

# run_flows ARGUMENT...: a QP that fails is reported, and does not fail the job.
run_flows()
{
	times_so_far >"$TMP/run$RUN.uptime"
	# The storms inherit the pipe, so cat also waits for them to end.
	{
		selftests/programs/flows/flows -o "$TMP/run$RUN.csv" -x "$STORMS" \
			"${PROBES[@]}" "$@" ||
			[ $? = 1 ]
	} | cat >"$TMP/run$RUN.flows"
	[ "${PIPESTATUS[0]}" = 0 ]
	times_so_far >>"$TMP/run$RUN.uptime"
}

end_run()
{
	[ -z "$CAPTURE" ] || stop_capture || echo "lab: the capture missed some frames"
	mv "$TMP/run$RUN".* /out
	run_deferred
	set -e
}
