/* SPDX-License-Identifier: GPL-2.0 */
/* The cases, by file. @type is the type of the target QP. */
#ifndef PKTGEN_CASES_H
#define PKTGEN_CASES_H

#include "target.h"

/* drops.c */
void malformed_packets(long type);
void misdirected_packets(long type);
void stale_qp(long type);
void bad_datagrams(long unused);
void spoofed_cnps(long type);

/* requests.c */
void invalid_requests(long type);
void forbidden_accesses(long type);
void edges_are_accessible(long unused);
void excessive_duplicates(long unused);

/* responses.c */
void stray_responses(long unused);
void fatal_responses(long unused);
void ack_is_no_response(long unused);
void ooo_response_is_checked(long unused);

/* reconnects.c */
void request_of_old_connection(long unused);
void response_of_old_connection(long unused);
void ooo_queue_resumes(long unused);

/* middle_runs.c */
void overlong_runs(long unused);
void corrupt_runs(long unused);

/* leaks.c */
void bytes_of_requests(long type);
void bytes_of_responses(long unused);
void bytes_of_deliveries(long type);

/* floods.c */
void read_flood(long unused);
void early_flood(long nr_qps);
void log_flood(long unused);

/* storm.c */
void storm(long type);

#endif
