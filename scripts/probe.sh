#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# probe.sh SOURCE CC [FLAG...]: print a #define for each probe that compiles.
set -eu

source=$1
shift
set -- "$@" -fsyntax-only -Werror=incompatible-pointer-types "$source"

# Otherwise broken headers would pass for a kernel that has nothing.
"$@"

# shellcheck disable=SC2016
sed -n 's/^#ifdef PROBE_//p' "$source" | xargs -P "$(nproc)" -I @@ sh -c '
	if "$@" -DPROBE_@@ 2>/dev/null; then
		echo "#define HAVE_@@ 1"
	fi' sh "$@" | sort
