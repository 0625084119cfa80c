#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the tracepoints of both modules.
# lab: qemu stable counted

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/fabric.sh
. "$SELFTESTS/lib/fabric.sh"
# shellcheck source=selftests/lib/flows.sh
. "$SELFTESTS/lib/flows.sh"

# start_trace SYSTEM: traces the system's events in an instance of its own, until the
# check ends.
start_trace()
{
	INSTANCE=$TMP/tracing/instances/weir-$$
	mkdir -p "$TMP/tracing"
	mount -t tracefs tracefs "$TMP/tracing" || skip "this kernel has no tracing"
	defer umount "$TMP/tracing"
	mkdir "$INSTANCE"
	defer rmdir "$INSTANCE"
	echo 1 >"$INSTANCE/events/$1/enable"
}

# expect_traced PATTERN...
expect_traced()
{
	local pattern

	echo 0 >"$INSTANCE/tracing_on"
	cat "$INSTANCE/trace" >"$TMP/trace"
	for pattern; do
		grep -q "$pattern" "$TMP/trace" || fail "not traced: $pattern"
	done
}

# A's data is marked, and B's is lost now and then.
congestion_and_loss()
{
	start_trace weir
	topo_routed
	segment_on_hosts
	limit_rate "$IF_RB" 20 64 red
	add_netem "$IF_RA" delay 10ms loss 2%
	run_flows 0 500ms "from=$DEV_A/$GID4_A,to=$DEV_B/$GID4_B,mtu=1024" \
		"from=$DEV_B/$GID4_B,to=$DEV_A/$GID4_A,mtu=1024,stop=200ms"
	expect_traced "weir_cnp: dev=$DEV_B .* dir=tx" "weir_cnp: dev=$DEV_A .* dir=rx" \
		"weir_rate: dev=$DEV_A .* rate_kbps=[1-9]" "weir_loss: dev=$DEV_B .* cause=nak" \
		"weir_retransmit: dev=$DEV_B .* opcode=0x0[0-2]"
}

marks_and_a_storm()
{
	start_trace swdcb
	add_nodes n
	add_bare_host x n 1 rate 100mbit
	start_udp n 198.18.1.1 2 200
	start_udp n 198.18.1.1 "$TOS_LOSSLESS" 1
	start_storm x n
	wait_for 5 stat_is n x tx_prio3_storm_discard -gt 0
	expect_traced 'swdcb_pause: dev=to-x prio=3 dir=rx quanta=65535' \
		"swdcb_event: dev=to-x prio=3 dir=rx event=storm mac=$PAUSER" \
		'swdcb_drop: dev=to-x prio=3 why=storm len=1442' 'swdcb_mark: dev=to-x prio=0'
}

begin_port_test "$FLOWS"
[ "$TYPE" = weir ] || skip_all "$TYPE has none of these"
ktap_set_plan 2
check "weir's show CNPs, rates, losses and retransmissions" congestion_and_loss
check "swdcb's show pauses, events, drops and marks" marks_and_a_storm
ktap_finished
