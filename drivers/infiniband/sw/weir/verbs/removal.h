/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_VERBS_REMOVAL_H
#define WEIR_VERBS_REMOVAL_H

struct ib_device;
struct weir_device;

void weir_removal_init_device(struct weir_device *dev);
void weir_removal_done(struct weir_device *dev);
void weir_removal_prepare(struct ib_device *ibdev);
void weir_removal_wait(void);
void weir_removal_exit(void);
void weir_removal_note_consumer(void);

#endif
