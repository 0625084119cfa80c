// SPDX-License-Identifier: GPL-2.0
/* The port's copy of the APP table, and the order of precedence among its entries. */

#include "logic/apps.h"
#include "logic/sched.h"

#define MIN_ETHERTYPE	0x600
#define PCP_VALUES	16

static const u8 all_selectors[SWDCB_SELECTORS] = {
	IEEE_8021QAZ_APP_SEL_DSCP,
	IEEE_8021QAZ_APP_SEL_STREAM,
	IEEE_8021QAZ_APP_SEL_DGRAM,
	IEEE_8021QAZ_APP_SEL_ANY,
	IEEE_8021QAZ_APP_SEL_ETHERTYPE,
	DCB_APP_SEL_PCP,
};

void swdcb_apps_init(struct swdcb_apps *apps)
{
	memset(apps, 0, sizeof(*apps));
	swdcb_apps_trust(apps, all_selectors, SWDCB_SELECTORS);
}

int swdcb_apps_trust(struct swdcb_apps *apps, const u8 *selectors, unsigned int count)
{
	unsigned int i;

	if (count > SWDCB_SELECTORS)
		return -EINVAL;
	for (i = 0; i < count; i++)
		if (!memchr(all_selectors, selectors[i], SWDCB_SELECTORS))
			return -EINVAL;

	memcpy(apps->trusted, selectors, count);
	apps->nr_trusted = count;
	return 0;
}

static bool app_is_valid(const struct dcb_app *app)
{
	if (app->priority >= SWDCB_PRIOS)
		return false;

	switch (app->selector) {
	case IEEE_8021QAZ_APP_SEL_ETHERTYPE:
		return !app->protocol || app->protocol >= MIN_ETHERTYPE;
	case IEEE_8021QAZ_APP_SEL_STREAM:
	case IEEE_8021QAZ_APP_SEL_DGRAM:
	case IEEE_8021QAZ_APP_SEL_ANY:
		return app->protocol;
	case IEEE_8021QAZ_APP_SEL_DSCP:
		return app->protocol < SWDCB_DSCPS;
	case DCB_APP_SEL_PCP:
		return app->protocol < PCP_VALUES;
	default:
		return false;
	}
}

static struct dcb_app *find_app(struct swdcb_apps *apps, const struct dcb_app *app)
{
	unsigned int i;

	for (i = 0; i < apps->count; i++)
		if (!memcmp(&apps->entries[i], app, sizeof(*app)))
			return &apps->entries[i];
	return NULL;
}

int swdcb_apps_add(struct swdcb_apps *apps, const struct dcb_app *app)
{
	if (!app_is_valid(app))
		return -EINVAL;
	if (find_app(apps, app))
		return -EEXIST;
	if (apps->count == SWDCB_MAX_APPS)
		return -ENOSPC;

	apps->entries[apps->count++] = *app;
	if (app->selector == IEEE_8021QAZ_APP_SEL_DSCP)
		apps->by_dscp[app->protocol] |= BIT(app->priority);
	else
		apps->others++;
	return 0;
}

int swdcb_apps_del(struct swdcb_apps *apps, const struct dcb_app *app)
{
	struct dcb_app *entry = find_app(apps, app);

	if (!entry)
		return -ENOENT;

	if (app->selector == IEEE_8021QAZ_APP_SEL_DSCP)
		apps->by_dscp[app->protocol] &= ~BIT(app->priority);
	else
		apps->others--;
	apps->count--;
	memmove(entry, entry + 1, (apps->entries + apps->count - entry) * sizeof(*entry));
	return 0;
}

/*
 * Return the priority of the newest entry with @selector and @protocol, or SWDCB_ABSENT.
 * The DCB core's lookup functions give other drivers the same answer.
 */
static int look_up(const struct swdcb_apps *apps, u8 selector, int protocol)
{
	unsigned int i = apps->others ? apps->count : 0;

	for (; i; i--) {
		const struct dcb_app *app = &apps->entries[i - 1];

		if (app->selector == selector && app->protocol == protocol)
			return app->priority;
	}
	return SWDCB_ABSENT;
}

/* Without an entry, a tag's PCP is the priority itself. A PCP of 0 decides nothing. */
static int match_pcp(const struct swdcb_apps *apps, int pcp)
{
	int prio = look_up(apps, DCB_APP_SEL_PCP, pcp);

	if (prio == SWDCB_ABSENT && pcp != SWDCB_ABSENT && pcp % SWDCB_PRIOS)
		return pcp % SWDCB_PRIOS;
	return prio;
}

static int match_selector(const struct swdcb_apps *apps, u8 selector,
			  const struct swdcb_headers *headers)
{
	switch (selector) {
	case IEEE_8021QAZ_APP_SEL_DSCP:
		/* As in the DCB core, the highest of a DSCP's priorities wins. */
		return headers->dscp == SWDCB_ABSENT ? SWDCB_ABSENT :
						       fls(apps->by_dscp[headers->dscp]) - 1;
	case IEEE_8021QAZ_APP_SEL_STREAM:
		return headers->stream ? look_up(apps, selector, headers->port) : SWDCB_ABSENT;
	case IEEE_8021QAZ_APP_SEL_DGRAM:
		return headers->stream ? SWDCB_ABSENT : look_up(apps, selector, headers->port);
	case IEEE_8021QAZ_APP_SEL_ANY:
		return look_up(apps, selector, headers->port);
	case IEEE_8021QAZ_APP_SEL_ETHERTYPE:
		/* The entry for EtherType 0 is the default. */
		return look_up(apps, selector, headers->ethertype ?: SWDCB_ABSENT);
	default:
		return match_pcp(apps, headers->pcp);
	}
}

/* Return the frame's priority: by the first trusted selector that matches, or the default. */
int swdcb_apps_match(const struct swdcb_apps *apps,
		     const struct swdcb_headers *headers)
{
	int i, prio;

	for (i = 0; i < apps->nr_trusted; i++) {
		prio = match_selector(apps, apps->trusted[i], headers);
		if (prio != SWDCB_ABSENT)
			return prio;
	}
	prio = look_up(apps, IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0);
	return prio == SWDCB_ABSENT ? 0 : prio;
}
