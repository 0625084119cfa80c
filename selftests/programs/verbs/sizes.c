// SPDX-License-Identifier: GPL-2.0
/* Messages around each packet boundary, and long ones, at every path MTU. */
#include "pair.h"

static const enum ibv_wr_opcode ops[] = {
	IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
};

static void connect_at(enum ibv_mtu mtu)
{
	if (mtu > active_mtu(&req) || mtu > active_mtu(&rsp))
		skip("the link's MTU is too small");
	params.mtu = mtu;
	pair_connect();
}

static void transfer_each_way(size_t offset, u32 len)
{
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		step("opcode %d, %u bytes", ops[i], len);
		transfer(ops[i], offset, len);
	}
}

static void boundaries(long mtu)
{
	const u32 full = mtu_bytes(mtu);
	const u32 lengths[] = {
		0, 1, 2, 3, 4, full - 1, full, full + 1,
		2 * full - 1, 2 * full, 2 * full + 1, 3 * full,
		/* Around 64 KiB, the most that one batch can hold */
		64 * KIB - full, 64 * KIB, 64 * KIB + 1,
	};

	connect_at(mtu);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		transfer_each_way(4 * KIB - GUARD - i, lengths[i]);
}

static void megabytes(long mtu)
{
	connect_at(mtu);
	transfer_each_way(13, 3 * MIB + 77);
}

const struct test_case cases[] = {
	{ "boundaries_mtu_256", boundaries, IBV_MTU_256 },
	{ "boundaries_mtu_512", boundaries, IBV_MTU_512 },
	{ "boundaries_mtu_1024", boundaries, IBV_MTU_1024 },
	{ "boundaries_mtu_2048", boundaries, IBV_MTU_2048 },
	{ "boundaries_mtu_4096", boundaries, IBV_MTU_4096 },
	{ "megabytes_mtu_256", megabytes, IBV_MTU_256 },
	{ "megabytes_mtu_512", megabytes, IBV_MTU_512 },
	{ "megabytes_mtu_1024", megabytes, IBV_MTU_1024 },
	{ "megabytes_mtu_2048", megabytes, IBV_MTU_2048 },
	{ "megabytes_mtu_4096", megabytes, IBV_MTU_4096 },
	{}
};
