// SPDX-License-Identifier: GPL-2.0
/* The port's copy of the APP table, and the order of precedence among its entries. */

#include "logic/apps.h"
#include "logic/sched.h"

#define MIN_ETHERTYPE	0x600
#define PCP_VALUES	16

/* How specifically an entry matches a frame; higher wins. A DSCP entry beats all of these. */
enum match_rank {
	MATCH_NONE,
	MATCH_DEFAULT,
	MATCH_TAG,	/* not an entry: the tag's own PCP, unless it is 0 */
	MATCH_PCP,
	MATCH_ETHERTYPE,
	MATCH_ANY_PORT,
	MATCH_PORT,
};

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

static enum match_rank rank_app(const struct dcb_app *app, const struct swdcb_headers *headers)
{
	bool port = app->protocol == headers->port;

	switch (app->selector) {
	case IEEE_8021QAZ_APP_SEL_ETHERTYPE:
		if (!app->protocol)
			return MATCH_DEFAULT;
		return app->protocol == headers->ethertype ? MATCH_ETHERTYPE : MATCH_NONE;
	case IEEE_8021QAZ_APP_SEL_STREAM:
		return port && headers->stream ? MATCH_PORT : MATCH_NONE;
	case IEEE_8021QAZ_APP_SEL_DGRAM:
		return port && !headers->stream ? MATCH_PORT : MATCH_NONE;
	case IEEE_8021QAZ_APP_SEL_ANY:
		return port ? MATCH_ANY_PORT : MATCH_NONE;
	case DCB_APP_SEL_PCP:
		return app->protocol == headers->pcp ? MATCH_PCP : MATCH_NONE;
	default:
		return MATCH_NONE;
	}
}

/*
 * Return the frame's priority. Among several entries for one DSCP the highest priority
 * wins, and among other entries of equal rank the newest. The DCB core's lookup
 * functions give other drivers the same answers.
 */
int swdcb_apps_match(const struct swdcb_apps *apps,
		     const struct swdcb_headers *headers)
{
	enum match_rank best = MATCH_DEFAULT;
	unsigned int i;
	int prio = 0;

	if (headers->dscp != SWDCB_ABSENT && apps->by_dscp[headers->dscp])
		return fls(apps->by_dscp[headers->dscp]) - 1;

	if (headers->pcp != SWDCB_ABSENT && headers->pcp % SWDCB_PRIOS) {
		best = MATCH_TAG;
		prio = headers->pcp % SWDCB_PRIOS;
	}
	for (i = 0; apps->others && i < apps->count; i++) {
		const struct dcb_app *app = &apps->entries[i];
		enum match_rank rank = rank_app(app, headers);

		if (rank >= best) {
			best = rank;
			prio = app->priority;
		}
	}
	return prio;
}
