# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs the programs of programs/verbs/ on a network of topology.sh.

# verbs FAMILY SUBJECT [PATTERN]: runs the cases of SUBJECT_test whose names match the
# pattern. A is the requester and B the responder.
verbs()
{
	local gid_a=GID$1_A gid_b=GID$1_B program=$SELFTESTS/programs/verbs/$2_test rc=0 line

	[ -x "$program" ] || fail "$program is not built"
	# The core resolves a peer's address in the namespace of the source GID,
	# so one process can drive both devices.
	VERBS_TYPE=${VERBS_TYPE-$TYPE} \
		VERBS_DEV_A=$DEV_A VERBS_GID_A=${!gid_a} \
		VERBS_DEV_B=$DEV_B VERBS_GID_B=${!gid_b} \
		VERBS_NS_A=$NS_A VERBS_IF_A=$IF_A VERBS_NS_B=$NS_B VERBS_IF_B=$IF_B \
		"$program" "${@:3}" >"$TMP/verbs" 2>&1 || rc=$?

	while read -r line; do
		[[ $line != *SKIP* && $line != '# Totals'* ]] || note "${line#\# }"
	done <"$TMP/verbs"
	[ "$rc" = 0 ] || fail "$(grep -v '^ok ' "$TMP/verbs")"
}
