// SPDX-License-Identifier: GPL-2.0
/* UD multicast. VERBS_NS_B and VERBS_IF_B name the responder's netdev. */
#include <arpa/inet.h>

#include "pair.h"

#define MULTICAST_QPN	0xffffff
#define GRH_LEN		40
#define LEN		1000
#define SLOT		(2 * KIB)
#define MEMBERS		3

struct group {
	char address[INET6_ADDRSTRLEN];
	union ibv_gid gid;
	struct ibv_ah *ah;
};

static struct group groups[2];
static struct end members[MEMBERS];

static bool is_ipv4(void)
{
	return !req.gid.global.subnet_prefix;
}

static void group_create(struct group *group, int number)
{
	struct ibv_ah_attr path = path_to_peer(&req);
	char gid[INET6_ADDRSTRLEN];

	sprintf(gid, is_ipv4() ? "::ffff:233.252.0.%d" : "ff0e::db8:0:%d", number);
	expect_eq(inet_pton(AF_INET6, gid, &group->gid), 1);
	/* As `ip maddr` writes it */
	sprintf(group->address, "%s", is_ipv4() ? strrchr(gid, ':') + 1 : gid);

	path.grh.dgid = group->gid;
	group->ah = ibv_create_ah(req.pd, &path);
	expect(group->ah);
	defer(destroy_ah, group->ah);
}

/* An attached QP cannot be destroyed. */
static int leave_groups(void *qp)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		ibv_detach_mcast(qp, &groups[i].gid, 0);
	return 0;
}

static void member_create(struct end *member, const struct end *host)
{
	*member = *host;
	member->peer = &req;
	end_create(member);
	defer(leave_groups, member->qp);
	bring_up(member, IBV_QPS_RTS);
}

static void setup(void)
{
	params.type = IBV_QPT_UD;
	pair_connect();
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		group_create(&groups[i], i + 1);
	for (int i = 0; i < MEMBERS; i++)
		member_create(&members[i], &rsp);
}

static void attach(int member, int group)
{
	expect_eq(ibv_attach_mcast(members[member].qp, &groups[group].gid, 0), 0);
}

static void detach(int member, int group)
{
	expect_eq(ibv_detach_mcast(members[member].qp, &groups[group].gid, 0), 0);
}

static size_t slot_of(int member)
{
	return MIB + member * SLOT;
}

static void expect_copy(int i, const struct group *group)
{
	struct ibv_wc wc = expect_recv(&members[i], i, IBV_WC_SUCCESS);
	const u8 *grh = members[i].buf + slot_of(i);
	size_t address_len = is_ipv4() ? 4 : 16;

	expect_eq(wc.byte_len, GRH_LEN + LEN);
	expect_eq(wc.src_qp, req.qp->qp_num);
	expect(wc.wc_flags & IBV_WC_GRH);
	/* Either IP header ends with the destination. */
	expect_same(grh + GRH_LEN - address_len,
		    group->gid.raw + 16 - address_len, address_len);
	expect_same(grh + GRH_LEN, req.buf, LEN);
}

/* Sends a datagram, which the members in the bit mask @wanted must get. */
static void publish(int group, unsigned int wanted)
{
	static u64 id;
	struct work work;

	for (int i = 0; i < MEMBERS; i++)
		post_recv(&members[i], i, slot_of(i), SLOT);
	fill(req.buf, LEN, ++id);
	work_init(&work, &req, IBV_WR_SEND, id, 0, LEN);
	work.wr.wr.ud.ah = groups[group].ah;
	work.wr.wr.ud.remote_qpn = MULTICAST_QPN;
	work.wr.wr.ud.remote_qkey = QKEY;
	post_work(&req, &work);
	expect_send(&req, id, IBV_WC_SUCCESS);
	for (int i = 0; i < MEMBERS; i++)
		if (wanted & 1 << i)
			expect_copy(i, &groups[group]);
}

/* Also checks that no other QP gets the datagram, and that none gets it twice. */
static void publish_only_to(int group, unsigned int wanted)
{
	step("group %d, members %#x", group, wanted);
	for (int i = 0; i < MEMBERS; i++)
		post_recv(&members[i], i, slot_of(i), SLOT);
	publish(group, wanted);
	settle();
	for (int i = 0; i < MEMBERS; i++)
		expect_empty(members[i].rcq);
}

static void every_member(long unused)
{
	setup();
	for (int i = 0; i < MEMBERS; i++)
		attach(i, 0);
	for (int round = 0; round < 16; round++)
		publish(0, 0x7);
}

static void groups_are_apart(long unused)
{
	setup();
	attach(0, 0);
	attach(1, 0);
	attach(1, 1);
	publish_only_to(0, 0x3);
	publish_only_to(1, 0x2);
}

static void detached(long unused)
{
	setup();
	attach(0, 0);
	attach(1, 0);
	detach(0, 0);
	publish_only_to(0, 0x2);
	expect(ibv_detach_mcast(members[0].qp, &groups[0].gid, 0));
	detach(1, 0);
	publish_only_to(0, 0);
	attach(0, 0);
	publish_only_to(0, 0x1);
}

static void attached_twice(long unused)
{
	setup();
	attach(0, 0);
	attach(0, 0);
	publish_only_to(0, 0x1);
	detach(0, 0);
	publish_only_to(0, 0);
}

static void member_beside_sender(long unused)
{
	setup();
	member_create(&members[1], &req);
	attach(0, 0);
	attach(1, 0);
	publish_only_to(0, 0x3);
}

static bool netdev_is_member(void)
{
	return shell("ip -n $VERBS_NS_B maddr show dev $VERBS_IF_B | grep -qwF %s",
		     groups[0].address);
}

/* The stack speaks IGMP and MLD for the groups that a netdev is in. */
static void netdev_joins(long unused)
{
	double deadline = deadline_start();

	setup();
	expect(!netdev_is_member());
	attach(0, 0);
	attach(1, 0);
	expect(netdev_is_member());
	detach(0, 0);
	expect(netdev_is_member());
	detach(1, 0);
	while (netdev_is_member())
		deadline_wait(deadline, "the netdev to leave the group");
}

const struct test_case cases[] = {
	{ "every_member", every_member },
	{ "groups_are_apart", groups_are_apart },
	{ "detached", detached },
	{ "attached_twice", attached_twice },
	{ "member_beside_sender", member_beside_sender },
	{ "netdev_joins", netdev_joins },
	{}
};
