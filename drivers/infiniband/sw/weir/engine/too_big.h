/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_ENGINE_TOO_BIG_H
#define WEIR_ENGINE_TOO_BIG_H

struct weir_port;
struct weir_qp;
struct weir_too_big;

void weir_too_big_track(struct weir_qp *qp);
bool weir_too_big_input(struct weir_port *port, const struct weir_too_big *report);

#endif
