/* SPDX-License-Identifier: GPL-2.0 */
/* A DSCP as a number or by its standard name, such as AF31. */
#ifndef WEIRCTL_DSCP_H
#define WEIRCTL_DSCP_H

#include "field.h"

/* In a traffic class, the two bits below the DSCP are ECN's. */
#define DSCP_SHIFT	2

/* These do not check the range of a number. The field's own range check does that. */
extern const struct type type_dscp, type_traffic_class;

/* Reads the DSCP at *@text and steps over it. */
bool scan_dscp(const char **text, uint64_t *dscp);

/* Consumes the value of the keyword just matched. */
uint32_t parse_dscp(struct args *args);

#endif
