/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the settings that doctor checks: a netdev's (DCB and swdcb) and a weir device's. */
#ifndef WEIRCTL_DOCTOR_SETTINGS_H
#define WEIRCTL_DOCTOR_SETTINGS_H

#include <net/if.h>

#include "weirctl.h"

#define UNMAPPED	0xff

/* How RoCE packets get their priority. Without DCB, the priority is always 0. */
struct mapping {
	uint8_t by_dscp[NR_DSCPS];	/* or UNMAPPED */
	uint8_t otherwise;
};

/* In bytes */
struct thresholds {
	uint32_t buffer;
	uint32_t xoff;
	uint32_t kmin;
	uint32_t kmax;
	bool ecn;
};

struct qos {
	char netdev[IF_NAMESIZE];
	bool has_dcb;
	struct mapping mapping;
	uint8_t app_prios;	/* the priorities that non-DSCP APP entries assign */
	uint8_t pfc;		/* the priorities with PFC; none on a boundary port */

	bool is_swdcb;		/* the members below are valid only if this is set */
	bool boundary;
	uint32_t speed;		/* kb/s */
	uint32_t delay;		/* us, one way */
	uint32_t headroom;
	struct thresholds prio[NR_PRIOS];

	/* A listener does not send these. */
	bool fixed_headroom;
	uint32_t shared;	/* the size of the shared buffer that the port draws on, or 0 */
	uint32_t detect[NR_PRIOS];	/* ms */
	uint8_t prio_buffer[NR_PRIOS];
};

struct dcqcn {
	uint8_t rp_prios;
	uint8_t np_prios;
};

void qos_get(const char *netdev, struct qos *qos);
void dcqcn_get(const char *dev, struct dcqcn *dcqcn);

/* The DSCP that the weir device gives to programs that set none */
unsigned int default_dscp(const char *dev);

static inline unsigned int prio_of(const struct mapping *mapping, unsigned int dscp)
{
	return mapping->by_dscp[dscp] == UNMAPPED ? mapping->otherwise : mapping->by_dscp[dscp];
}

/* The command that gives @netdev the DSCP entries of @mapping */
const char *mapping_command(const char *netdev, const struct mapping *mapping);

/* The first DSCP whose priority differs between the ends and is lossless at either, or -1 */
int disputed_dscp(const struct qos *here, const struct qos *peer);

/* The bytes that a lossless priority can still accept after sending a pause, in the worst case */
uint32_t room_above_xoff(const struct qos *qos);

/* The command that makes @qos give each DSCP the priority that @model gives it */
const char *copy_mapping_command(const struct qos *qos, const struct qos *model);

/* The command that sizes the port's headroom for a one-way @delay, in us */
const char *delay_command(const struct qos *qos, uint32_t delay);

#endif
