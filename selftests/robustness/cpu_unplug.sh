#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unplugs a CPU and plugs it back, under verified NVMe-oF, iSER and verbs load.
# lab: qemu stable debug lockstep

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/stress.sh
. "$SELFTESTS/lib/stress.sh"

no_qp_fails()
{
	[ -e "$SECOND_CPU" ] || skip "needs a second CPU that can be unplugged"
	topo_testbed a
	start_loads
	survive_fault unplug_cpu a
	stop_loads
}

begin_stress_test
ktap_set_plan 1
check "no QP fails, and no data is lost" no_qp_fails
ktap_finished
