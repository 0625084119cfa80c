/* SPDX-License-Identifier: GPL-2.0 */
/* No device segments a batch, so there is nothing to check. */
#ifndef MOCK_ENGINE_GSO_CHECK_H
#define MOCK_ENGINE_GSO_CHECK_H

struct weir_gso_check {};

#define weir_gso_check_repeat(...)	((void)0)
#define weir_gso_check_reset(...)	((void)0)
#define weir_gso_check_sent(...)	((void)0)

#endif
