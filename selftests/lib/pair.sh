# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs a server on B with its client on A, and checks that their data crossed the wire.

# run_pair READY SERVER... -- CLIENT...: the client starts once the command READY,
# split at spaces, succeeds. Output is left in $TMP/server and $TMP/client.
run_pair()
{
	local ready server=() pid rc=0

	read -ra ready <<<"$1"
	shift
	while [ "$1" != -- ]; do
		server+=("$1")
		shift
	done
	shift

	on_b timeout "$PATIENCE" "${server[@]}" >"$TMP/server" 2>&1 &
	pid=$!
	wait_for 60 "${ready[@]}" &&
		on_a timeout "$PATIENCE" "$@" >"$TMP/client" 2>&1 || rc=$?
	finish_pair "$pid" "$rc"
}

# says server|client PATTERN: expects a line with the pattern in that side's output.
says()
{
	grep -qE "$2" "$TMP/$1" || fail "$(tail -n 15 "$TMP/$1")"$'\n'"the $1 never said: $2"
}

# never_says PATTERN: expects the pattern in neither side's output. Some tools report
# bad data and still exit with 0.
never_says()
{
	not grep -iE "$1" "$TMP/server" "$TMP/client"
}

# Prints the bytes that have gone towards A, and then those towards B.
wire_bytes()
{
	if [ -e "/run/netns/$NS_R" ]; then
		on_r cat "/sys/class/net/"{"$IF_RA","$IF_RB"}/statistics/tx_bytes
	else
		on_a cat "/sys/class/net/$IF_A/statistics/"{rx,tx}_bytes
	fi
}

# crosses TO-A TO-B COMMAND...: expects at least TO-A bytes to go to A while the command
# runs, and TO-B bytes to B.
crosses()
{
	local old new

	mapfile -t old < <(wire_bytes)
	"${@:3}"
	mapfile -t new < <(wire_bytes)
	expect "bytes on the wire to A" $((new[0] - old[0])) -ge "$1"
	expect "bytes on the wire to B" $((new[1] - old[1])) -ge "$2"
}

# pingpong KIND SIZE COUNT [OPTION...]: ibv_KIND_pingpong over IPv4, or IPv6 if FAMILY is 6.
pingpong()
{
	local gid_a=GID${FAMILY:-4}_A gid_b=GID${FAMILY:-4}_B
	local command=("ibv_$1_pingpong" --size "$2" --iters "$3" --events --chk "${@:4}")

	crosses $(($2 * $3)) $(($2 * $3)) run_pair "tcp_listens 18515" \
		"${command[@]}" -d "$DEV_B" -g "${!gid_b}" -- \
		"${command[@]}" -d "$DEV_A" -g "${!gid_a}" "$IP4_B"
	says client "^$3 iters"
	never_says "invalid data"
}
