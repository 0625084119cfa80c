# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Writes random data to a remote disk or file and reads it back. This uses dd, which
# starts faster than fio.

# round_trip PATH MIB: writes MIB of data with several sizes of request at once, reads
# the data back, and prints the checksum that the server's copy must have.
round_trip()
{
	local sizes=(8 60 256 1024) share=$(($2 * 256)) i pids=() pid

	head -c "$2M" /dev/urandom >"$TMP/data"
	for i in "${!sizes[@]}"; do
		timeout "$PATIENCE" dd if="$TMP/data" of="$1" bs="${sizes[i]}K" \
			skip=$((i * share))KiB seek=$((i * share))KiB count="${share}KiB" \
			oflag=direct conv=notrunc,fsync status=none &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	timeout "$PATIENCE" dd if="$1" bs=1M iflag=direct status=none | cmp - "$TMP/data" >&2
	checksum "$TMP/data"
}

# serial_round_trip PATH MIB: as round_trip, but with one request at a time.
serial_round_trip()
{
	local dd=(timeout "$PATIENCE" dd bs=256K status=none)

	head -c "$2M" /dev/urandom >"$TMP/data"
	"${dd[@]}" if="$TMP/data" of="$1" oflag=direct conv=notrunc,fsync
	"${dd[@]}" if="$1" iflag=direct | cmp - "$TMP/data" >&2
	checksum "$TMP/data"
}

checksum()
{
	md5sum <"$1"
}

# stores PATH SERVER-FILE MIB: checks that data written to PATH crosses the wire,
# reaches the server's file and comes back.
stores()
{
	crosses $(($3 << 20)) $(($3 << 20)) round_trip "$1" "$3" >"$TMP/sum"
	expect "checksum on the server" "$(checksum "$2")" = "$(<"$TMP/sum")"
}
