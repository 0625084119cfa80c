/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_VERBS_REMOVAL_H
#define WEIR_VERBS_REMOVAL_H

void weir_removal_exit(void);
void weir_removal_note_consumer(void);

#endif
