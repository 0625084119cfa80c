# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers for the tests of installation. Those run from a kit, a directory that make_kit
# in scripts/lab/install.sh fills.

HERE=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
KIT=$(readlink -f "$HERE/../../../..")

# shellcheck source=selftests/lib/lib.sh
. "$KIT/selftests/lib/lib.sh"

# begin_checks COUNT: as begin_test, but loading the driver is the kernel's job here.
begin_checks()
{
	# shellcheck source=/dev/null
	. "$KIT/kselftest/ktap_helpers.sh"
	ktap_print_header
	begin_script
	ktap_set_plan "$1"
}

# manual HEADING N: prints the Nth block of commands under that heading of install.md.
manual()
{
	awk -v heading="## $1" -v wanted="$2" '
		/^## / { here = $0 == heading }
		/^```$/ { inside = 0 }
		inside { print; found = 1 }
		here && /^```sh$/ { inside = ++blocks == wanted }
		END { exit !found }' "$KIT/Documentation/install.md"
}

# follow HEADING N [COMMAND...]: runs that block in a shell, by way of COMMAND if one is given.
follow()
{
	local commands

	commands=$(manual "$1" "$2")
	"${@:3}" bash -exc "$commands"
}

as_nobody()
{
	setpriv --reuid nobody --regid nogroup --clear-groups env HOME=/nonexistent "$@"
}
