// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's "floor": the least work that any software RoCE must do. Each end
 * copies the payload once and computes its CRC once. Reading the module parameter
 * "mbps" measures the throughput of that work on one CPU.
 */

#include <linux/crc32.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#define MAX_SIZE	SZ_1M

struct buffers {
	u8 source[MAX_SIZE];
	u8 sink[MAX_SIZE];
	u8 packet[SZ_4K];
};

static unsigned int size = SZ_64K;
module_param(size, uint, 0600);
MODULE_PARM_DESC(size, "Bytes in a message");

static unsigned int mtu = SZ_4K;
module_param(mtu, uint, 0600);
MODULE_PARM_DESC(mtu, "Bytes in a packet");

static unsigned int messages = 500;
module_param(messages, uint, 0600);
MODULE_PARM_DESC(messages, "How many messages to time");

static bool move_message(struct buffers *buf)
{
	for (unsigned int at = 0; at < size; at += mtu) {
		u32 crc;

		memcpy(buf->packet, buf->source + at, mtu);
		crc = crc32_le(~0, buf->packet, mtu);
		/* crc32_le() may be declared pure, and the compiler would then merge the calls. */
		barrier_data(buf);
		if (crc32_le(~0, buf->packet, mtu) != crc)
			return false;
		memcpy(buf->sink + at, buf->packet, mtu);
		barrier_data(buf);
	}
	return true;
}

/* The module's parameter lock keeps the parameters from changing meanwhile. */
static int mbps_get(char *text, const struct kernel_param *param)
{
	u64 bits = (u64)messages * size * BITS_PER_BYTE, ns;
	struct buffers *buf;
	bool intact = true;

	if (!is_power_of_2(mtu) || mtu > sizeof(buf->packet) || size > MAX_SIZE || size % mtu)
		return -EINVAL;
	buf = kvzalloc(sizeof(*buf), GFP_KERNEL);
	if (!buf)
		return -ENOMEM;

	ns = ktime_get_ns();
	for (unsigned int i = 0; intact && i < messages; i++) {
		intact = move_message(buf);
		cond_resched();
	}
	ns = ktime_get_ns() - ns;
	kvfree(buf);
	if (!intact)
		return -EIO;

	return sysfs_emit(text, "%llu\n", div64_u64(bits * NSEC_PER_USEC, ns ?: 1));
}

static int mbps_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops mbps_ops = { .get = mbps_get, .set = mbps_set };
module_param_cb(mbps, &mbps_ops, NULL, 0400);
MODULE_PARM_DESC(mbps, "Read to measure");

MODULE_DESCRIPTION("The floor of weir's benchmark: two copies and two CRCs");
MODULE_LICENSE("GPL");
