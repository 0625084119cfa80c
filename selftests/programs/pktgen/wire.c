// SPDX-License-Identifier: GPL-2.0
/* Sending and receiving frames on the packet socket. See wire.h. */

#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/uio.h>

#include "wire.h"

#define GSO_UDP_L4	5
#define CNP_DSCP	48

struct arrival last_rx;
static int fd;

static void set_option(int level, int name, int value)
{
	expect(!setsockopt(fd, level, name, &value, sizeof(value)));
}

/* What one CPU sends across a veth is received in order. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	expect(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

void wire_open(const char *netdev)
{
	struct sockaddr_ll link = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex(netdev),
	};

	stay_on_this_cpu();
	fd = socket(AF_PACKET, SOCK_RAW, 0);
	expect(fd >= 0 && link.sll_ifindex);
	set_option(SOL_PACKET, PACKET_VNET_HDR, 1);
	set_option(SOL_SOCKET, SO_RCVBUFFORCE, 16 << 20);
	expect(!bind(fd, (struct sockaddr *)&link, sizeof(link)));
}

static void transmit(const struct frame *frame, struct virtio_net_hdr *offloads)
{
	struct iovec parts[] = {
		{ offloads, sizeof(*offloads) },
		{ (void *)frame->at, frame->len },
	};

	expect(writev(fd, parts, 2) > 0);
}

void wire_send_frame(const struct frame *frame)
{
	struct virtio_net_hdr none = {};

	transmit(frame, &none);
}

bool wire_takes_batches(void)
{
	return !kernel_is_before(6, 2);
}

void wire_send(const struct path *path, const struct bytes *packets, u32 count)
{
	u32 udp = ETH_HLEN + ip_header_len(path);
	struct virtio_net_hdr offloads = {
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.hdr_len = udp + UDP_LEN,
		.csum_start = udp,
		.csum_offset = 6,
	};
	static struct frame frame;

	if (count > 1) {
		if (!wire_takes_batches())
			skip("this kernel's packet sockets take no UDP batch");
		offloads.gso_type = GSO_UDP_L4;
		offloads.gso_size = packets->len + ICRC_LEN;
	}
	frame_build(&frame, path, packets, count);
	transmit(&frame, &offloads);
}

static bool read_frame(void)
{
	struct virtio_net_hdr offloads;
	struct iovec parts[] = {
		{ &offloads, sizeof(offloads) },
		{ last_rx.frame.at, sizeof(last_rx.frame.at) },
	};
	struct msghdr msg = { .msg_iov = parts, .msg_iovlen = 2 };
	ssize_t len;

	do {
		len = recvmsg(fd, &msg, MSG_DONTWAIT);
		if (len < 0) {
			expect_eq(errno, EAGAIN);
			return false;
		}
		last_rx.frame.len = len - sizeof(offloads);
	} while (!frame_parse(&last_rx.frame, &last_rx.path));
	return true;
}

static bool receive_any(bool wait)
{
	double deadline = deadline_start();
	static struct frame again;
	struct bytes bytes;
	u32 start;

	while (!read_frame()) {
		if (!wait)
			return false;
		deadline_wait(deadline, "a packet");
	}

	start = ETH_HLEN + ip_header_len(&last_rx.path) + UDP_LEN;
	expect(last_rx.frame.len >= start + BTH_LEN + ICRC_LEN);
	last_rx.pkt = packet_parse(last_rx.frame.at + start, last_rx.frame.len - start - ICRC_LEN);
	last_rx.path.tos = (last_rx.pkt.opcode == CNP ? CNP_DSCP << 2 : 0) | ECT0;

	/* Compare the packet first, or the first difference found would be in a checksum. */
	packet_build(&bytes, &last_rx.pkt);
	expect_same(last_rx.frame.at + start, bytes.at, bytes.len);
	frame_build(&again, &last_rx.path, &bytes, 1);
	frame_finish(&again, &last_rx.path);
	expect_eq(last_rx.frame.len, again.len);
	expect_same(last_rx.frame.at, again.at, again.len);
	return true;
}

/* Advice is discarded, as a standard peer would. No PSN or count in it has more than 24 bits. */
bool wire_receive(bool wait)
{
	while (receive_any(wait)) {
		const u8 *body = last_rx.pkt.data;

		if (last_rx.pkt.opcode < RESPONDER_ADVICE)
			return true;
		expect_eq(get_be(body, 4) & ~7, ADVICE_MAGIC);
		for (u32 at = 4; at < last_rx.pkt.len; at += 4)
			expect_eq(body[at], 0);
	}
	return false;
}
