// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "doctor/maxrate.h"
#include "doctor/report.h"
#include "settings/state.h"

#define PARAMETER	"/sys/module/swdcb/parameters/maxrate_kbps"

/* This must find the same dcb as scripts/package/swdcb-options does. */
#define ASK_DCB	"PATH=/usr/local/sbin:/usr/local/bin:$PATH:/usr/sbin:/sbin; dcb -V 2>/dev/null"

static bool get_dcb_version(unsigned int *major, unsigned int *minor)
{
	FILE *output = popen(ASK_DCB, "re");
	bool known;

	if (!output)
		return false;
	known = fscanf(output, "dcb utility, iproute2-%u.%u", major, minor) == 2;
	pclose(output);
	return known;
}

void check_maxrate_unit(void)
{
	unsigned int major, minor;
	bool kbps;

	if (access(PARAMETER, R_OK) || !get_dcb_version(&major, &minor))
		return;

	kbps = major > 6 || (major == 6 && minor >= 18);
	if (kbps == (maxrate_unit() == 1))
		return;

	add_finding("maxrate-unit", NULL,
		    "The dcb of iproute2 %u.%u gives a maxrate in %s, but swdcb's maxrate_kbps is %d, so its limits come out 125 times too %s. After the command, set those limits again. If this returns when swdcb is reloaded, look for maxrate_kbps in /etc/modprobe.d.",
		    major, minor, kbps ? "kb/s" : "bytes a second", !kbps, kbps ? "low" : "high");
	suggest_fix(HERE, textf("echo %d >" PARAMETER, kbps));
}
