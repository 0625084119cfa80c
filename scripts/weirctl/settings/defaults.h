/* SPDX-License-Identifier: GPL-2.0 */
/* What the drivers start with. They cannot be asked, so a selftest holds the two together. */
#ifndef WEIRCTL_SETTINGS_DEFAULTS_H
#define WEIRCTL_SETTINGS_DEFAULTS_H

#include "state.h"

/* The state of a new port on @lower, once it is up */
void port_defaults(struct state *state, const struct link_state *lower);

/* The bytes that "auto" stands for; 0 if @attr is no threshold. */
uint32_t auto_threshold(uint16_t attr, uint32_t buffer);

/* The changes that make a weir device as new */
void weir_defaults(struct state *state);

/* What a new weir device has once it is given @profile */
uint32_t cc_default(uint32_t profile, uint16_t attr);

/* Does a profile set this? */
bool is_of_profile(uint16_t attr);

#endif
