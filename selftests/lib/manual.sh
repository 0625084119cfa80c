# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Taking examples from the manual, so that tests run them as they are written.

MANUAL=$SELFTESTS/../Documentation

# example_text PAGE HEADING [NUMBER]: prints that sh block of the section, by default the first.
example_text()
{
	awk -v heading="$2" -v wanted="${3:-1}" '
		/^```/ { fenced = !fenced; taking = within && /sh$/ && ++n == wanted; next }
		/^#+ / && !fenced { sub(/^#+ /, ""); within = $0 == heading }
		taking' "$MANUAL/$1.md" | grep '' || fail "$1.md has no such example under '$2'"
}

# example PAGE HEADING [NUMBER]: runs it.
example()
{
	local text

	text=$(example_text "$@") && bash -ec "$text"
}
