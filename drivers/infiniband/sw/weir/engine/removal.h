/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_ENGINE_REMOVAL_H
#define WEIR_ENGINE_REMOVAL_H

#include <linux/types.h>

struct weir_adapter;

unsigned int weir_roll_call(struct weir_adapter *adapter);
unsigned int weir_dismiss_all(struct weir_adapter *adapter);
bool weir_await_connections(struct weir_adapter *adapter, unsigned long timeout);
void weir_refuse_connections(struct weir_adapter *adapter);

#endif
