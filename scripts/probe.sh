#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# probe.sh SOURCE CC [FLAG...]: detects the kernel's features. Compiles SOURCE once for each
# "#ifdef PROBE_X" block in it, and prints "#define HAVE_X 1" for each block that compiles.
set -eu

source=$1
shift
set -- "$@" -fsyntax-only -Werror=incompatible-pointer-types "$source"

# Compile with no probe first, or broken headers would look like a kernel without any feature.
"$@"

# shellcheck disable=SC2016
sed -n 's/^#ifdef PROBE_//p' "$source" | xargs -P "$(nproc)" -I @@ sh -c '
	if "$@" -DPROBE_@@ 2>/dev/null; then
		echo "#define HAVE_@@ 1"
	fi' sh "$@" | sort
