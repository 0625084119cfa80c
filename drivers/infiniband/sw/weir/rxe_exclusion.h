/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_RXE_EXCLUSION_H
#define WEIR_RXE_EXCLUSION_H

int weir_rxe_exclusion_init(void);
int weir_rxe_exclusion_check(void);
void weir_rxe_exclusion_exit(void);

#endif
