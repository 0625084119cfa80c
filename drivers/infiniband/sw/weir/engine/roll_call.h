/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_ENGINE_ROLL_CALL_H
#define WEIR_ENGINE_ROLL_CALL_H

struct weir_adapter;

unsigned int weir_roll_call(struct weir_adapter *adapter);
unsigned int weir_dismiss_all(struct weir_adapter *adapter);

#endif
