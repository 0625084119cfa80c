#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests the modprobe rule that every installation has: swdcb gets the unit of maxrate that
# dcb uses, unless the user has chosen one.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

RULE=$SELFTESTS/../scripts/package/modprobe-rule

# Installs the module and the rule in a directory whose name has a space. The rule names
# /sbin/modprobe, which must be told about that directory too.
stage()
{
	[ -f "$SWDCB_KO" ] || skip "needs the checkout's swdcb.ko"
	export PREFIX="$TMP/a prefix" MODPROBEDIR=$TMP/modprobe.d
	defer rm -r "$PREFIX" "$MODPROBEDIR" "$TMP/root"
	install -D -t "$TMP/root/lib/modules/$(uname -r)" "$SWDCB_KO"
	depmod -b "$TMP/root" 2>/dev/null
	"$RULE" install
	defer load_swdcb
	defer rmmod swdcb
}

# loads_with Y|N ARGUMENT...
loads_with()
{
	local -x MODPROBE_OPTIONS="-d $TMP/root -C $MODPROBEDIR"

	modprobe -r swdcb
	modprobe "${@:2}"
	expect "maxrate_kbps" "$(<"$MAXRATE_KBPS")" = "$1"
}

follows_dcb()
{
	local pair

	stage
	for pair in 5.11.0:N 6.1.0:N 6.15.0:N 6.17.0:N 6.18.0:Y 7.0.0:Y 15.1.0:Y unknown:Y; do
		mock_dcb "${pair%:*}"
		loads_with "${pair#*:}" rtnl-link-swdcb
	done
}

user_wins()
{
	stage
	mock_dcb 6.15.0
	loads_with N swdcb
	loads_with Y swdcb maxrate_kbps=1
	echo 'options swdcb maxrate_kbps=1' >"$MODPROBEDIR/mine.conf"
	loads_with Y swdcb
	loads_with Y rtnl-link-swdcb
	loads_with N swdcb maxrate_kbps=0
}

selftests_follow_dcb()
{
	local pair

	stage
	for pair in 6.17.0:N 6.18.0:Y; do
		[ ! -d /sys/module/swdcb ] || rmmod swdcb
		mock_dcb "${pair%:*}"
		load_swdcb
		expect "maxrate_kbps" "$(<"$MAXRATE_KBPS")" = "${pair#*:}"
	done
}

stays_for_other_kernels()
{
	local module=$TMP/stage/lib/modules/other/updates/dkms/swdcb.ko.xz

	export DESTDIR=$TMP/stage
	install -D /dev/null "$module"
	"$RULE" install
	"$RULE" uninstall
	grep -F '"/usr/local/lib/weir/swdcb-options"' "$DESTDIR/etc/modprobe.d/weir-maxrate.conf"
	test -x "$DESTDIR/usr/local/lib/weir/swdcb-options"
	rm "$module"
	"$RULE" uninstall
	expect "what is left" "$(find "$DESTDIR" -type f -o -name weir)" = ''
}

begin_test depmod modprobe "$RULE"
ktap_set_plan 4
check "the unit follows dcb's version at each load" follows_dcb
check "an options line and the command line take precedence" user_wins
check "the selftests load the module in the same way" selftests_follow_dcb
check "the rule is removed with the last kernel's module" stays_for_other_kernels
ktap_finished
