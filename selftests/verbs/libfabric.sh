#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs libfabric's verbs provider with no FI_ variable set, and compares the data.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/pair.sh
. "$SELFTESTS/lib/pair.sh"

COUNT=10

# fabric PROVIDER ENDPOINT SIZE [DOMAIN-SUFFIX]
fabric()
{
	local command=(fi_pingpong -p "$1" -e "$2" -S "$3" -I "$COUNT" -c)

	crosses $((COUNT * $3)) $((COUNT * $3)) run_pair "tcp_listens 47592" \
		"${command[@]}" -d "$DEV_B${4:-}" -- "${command[@]}" -d "$DEV_A${4:-}" "$IP4_B"
	says client "^[0-9k]+ +$COUNT +=$COUNT "
	never_says corrupt
}

reliable_datagrams()
{
	weir_only "CQ as large as rxm asks for"
	fabric "verbs;ofi_rxm" rdm 65536
}

begin_test fi_pingpong ss
unset "${!FI_@}"
topo_direct
ktap_set_plan 3
check "connected endpoints" fabric verbs msg 65536
check "reliable datagram endpoints, by rxm" reliable_datagrams
check "datagram endpoints" fabric verbs dgram 512 -dgram
ktap_finished
