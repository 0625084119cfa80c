// SPDX-License-Identifier: GPL-2.0
/*
 * Plays the peer of a QP, the target, from a packet socket. It sends packets with a
 * valid ICRC and invalid contents, and checks every byte that the target sends back.
 *
 * bad_packets.sh builds the network. VERBS_DEV_A and VERBS_DEV_B both name the target's
 * device, and PKTGEN_NETDEV is the other end of its veth.
 */
#include "cases.h"

const struct test_case cases[] = {
	{ "RC: malformed packets are counted and dropped", malformed_packets, IBV_QPT_RC },
	{ "UC: malformed packets are counted and dropped", malformed_packets, IBV_QPT_UC },
	{ "UD: malformed packets are counted and dropped", malformed_packets, IBV_QPT_UD },
	{ "RC: a wrong P_Key, address or service", misdirected_packets, IBV_QPT_RC },
	{ "UC: a wrong P_Key, address or service", misdirected_packets, IBV_QPT_UC },
	{ "UD: a wrong P_Key or service", misdirected_packets, IBV_QPT_UD },
	{ "RC: a QP that is reset, unready, failed or gone", stale_qp, IBV_QPT_RC },
	{ "UC: a QP that is reset, unready, failed or gone", stale_qp, IBV_QPT_UC },
	{ "UD: a QP that is reset, unready, failed or gone", stale_qp, IBV_QPT_UD },
	{ "UD: a wrong Q_Key, length or well-known QP", bad_datagrams },
	{ "RC: only the peer's CNPs count", spoofed_cnps, IBV_QPT_RC },
	{ "UC: only the peer's CNPs count", spoofed_cnps, IBV_QPT_UC },
	{ "UD: only the peer's CNPs count", spoofed_cnps, IBV_QPT_UD },

	{ "RC: a wrong length, pad or sequence gets a NAK", invalid_requests, IBV_QPT_RC },
	{ "UC: a wrong length, pad or sequence loses the message", invalid_requests, IBV_QPT_UC },
	{ "RC: a wrong key, PD, right or range gets a NAK", forbidden_accesses, IBV_QPT_RC },
	{ "UC: a wrong key, PD, right or range loses the message", forbidden_accesses, IBV_QPT_UC },
	{ "RC: the same requests reach the very edges of a region", edges_are_accessible },
	{ "RC: a duplicate gets no more than its key and PSNs allow", excessive_duplicates },

	{ "RC: stray responses are counted and dropped", stray_responses },
	{ "RC: NAKs and senseless responses fail the request", fatal_responses },
	{ "RC: an ACK does not complete a READ", ack_is_no_response },
	{ "RC: a response from the out-of-order queue is checked too", ooo_response_is_checked },

	{ "RC: a request of an earlier connection is not queued", request_of_old_connection },
	{ "RC: a response of an earlier connection is not queued", response_of_old_connection },
	{ "RC: a minute after an earlier connection, packets are queued", ooo_queue_resumes },

	{ "RC: a batch that runs beyond its message or buffer", overlong_runs },
	{ "RC: a batch with one wrong header in its middle", corrupt_runs },

	{ "RC: every byte of requests and their completions", bytes_of_requests, IBV_QPT_RC },
	{ "UC: every byte of requests and their completions", bytes_of_requests, IBV_QPT_UC },
	{ "UD: every byte of requests and their completions", bytes_of_requests, IBV_QPT_UD },
	{ "RC: every byte of responses", bytes_of_responses },
	{ "RC: every byte of a delivery and its CNP", bytes_of_deliveries, IBV_QPT_RC },
	{ "UC: every byte of a delivery and its CNP", bytes_of_deliveries, IBV_QPT_UC },
	{ "UD: every byte of a delivery, its GRH and its CNP", bytes_of_deliveries, IBV_QPT_UD },

	{ "RC: a flood of READs queues no more than the QP allows", read_flood },
	{ "RC: a QP's out-of-order queue takes a 16th of memory at most", early_flood, 1 },
	{ "RC: a program's out-of-order queues take an eighth at most", early_flood, 6 },
	{ "bad packets and ICMP errors do not flood the log", log_flood },

	{ "RC: a storm of mutated packets", storm, IBV_QPT_RC },
	{ "UC: a storm of mutated packets", storm, IBV_QPT_UC },
	{ "UD: a storm of mutated packets", storm, IBV_QPT_UD },
	{}
};
