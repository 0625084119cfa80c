/* SPDX-License-Identifier: GPL-2.0 */
/* A device with one QP. */
#ifndef MOCK_ENGINE_ADAPTER_H
#define MOCK_ENGINE_ADAPTER_H

#include "mem/account.h"
#include "net/path.h"

#define WEIR_GSI_QPN	1

struct weir_rx;

struct weir_adapter {
	struct weir_port port;
	struct weir_qp *qps;
	struct weir_account account;
};

#define weir_qpn_find(adapter, rx, qpn)	((void)(rx), weir_id_table_find(&(adapter)->qps, qpn))

struct weir_qp *weir_id_table_find(struct weir_qp **qps, u32 qpn);
void weir_adapter_receive(struct weir_port *port, struct weir_rx *rx);

#endif
