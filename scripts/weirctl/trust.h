/* SPDX-License-Identifier: GPL-2.0 */
/* The list of APP selectors that a netdev trusts, by the names that dcb(8) gives them. */
#ifndef WEIRCTL_TRUST_H
#define WEIRCTL_TRUST_H

#include "args.h"
#include "dcb.h"

#define TRUST_TEXT_SIZE	(DCB_MAX_TRUSTED * sizeof(",stream-port"))

/* Consumes the value of the keyword just matched. */
struct dcb_trust trust_parse(struct args *args);

/* Formats @trust so that trust_parse() reads it back. */
void trust_format(const struct dcb_trust *trust, char text[TRUST_TEXT_SIZE]);

void trust_print(const struct dcb_trust *trust);

/* Does a netdev that has @now need no change for @goal? */
bool trust_meets(const struct dcb_trust *now, const struct dcb_trust *goal);

#endif
