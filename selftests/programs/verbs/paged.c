// SPDX-License-Identifier: GPL-2.0
/* Helpers for the tests of on-demand paging (ODP). See paged.h. */

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "paged.h"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

struct mapping {
	void *addr;
	size_t len;
};

struct old_buffer {
	struct end *end;
	u8 *buf;
	struct ibv_mr *mr;
};

static int unmap(void *object)
{
	struct mapping mapping = *(struct mapping *)object;

	free(object);
	return munmap(mapping.addr, mapping.len);
}

u8 *map_buffer(size_t len, int flags, int fd)
{
	struct mapping *mapping = malloc(sizeof(*mapping));

	expect(mapping);
	mapping->len = len;
	mapping->addr = mmap(NULL, len, PROT_READ | PROT_WRITE,
			     flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	expect(mapping->addr != MAP_FAILED);
	defer(unmap, mapping);
	return mapping->addr;
}

static int close_fd(void *fd)
{
	return close((intptr_t)fd);
}

int defer_close(int fd)
{
	expect(fd >= 0);
	defer(close_fd, (void *)(intptr_t)fd);
	return fd;
}

static int restore_buffer(void *object)
{
	struct old_buffer *old = object;

	old->end->buf = old->buf;
	old->end->mr = old->mr;
	free(old);
	return 0;
}

void use_buffer(struct end *end, u8 *buf, struct ibv_mr *mr)
{
	struct old_buffer *old = malloc(sizeof(*old));

	expect(old);
	*old = (struct old_buffer){ end, end->buf, end->mr };
	defer(restore_buffer, old);
	end->buf = buf;
	end->mr = mr;
}

struct ibv_mr *paged_mr(struct end *end, u8 *buf, size_t len, enum paging paging)
{
	if (paging == IMPLICIT)
		return mr_create(end->pd, NULL, SIZE_MAX, ON_DEMAND);
	return mr_create(end->pd, buf, len, ON_DEMAND);
}

static void *register_as_nobody(void *wanted)
{
	const struct ibv_mr *mr = wanted;

	if (syscall(SYS_setuid, 65534))
		return NULL;
	return ibv_reg_mr(mr->pd, mr->addr, mr->length, ON_DEMAND);
}

/*
 * Registers an ODP MR as the user nobody. A separate thread does that, because uverbs
 * refuses doorbells from a thread whose credentials have ever changed.
 */
struct ibv_mr *unprivileged_mr(struct end *end, u8 *buf, size_t len)
{
	struct ibv_mr wanted = { .pd = end->pd, .addr = buf, .length = len };
	pthread_t thread;
	void *mr;

	expect_eq(pthread_create(&thread, NULL, register_as_nobody, &wanted), 0);
	expect_eq(pthread_join(thread, &mr), 0);
	expect(mr);
	defer(destroy_mr, mr);
	return mr;
}

void use_paged_buffer(struct end *end, enum paging paging)
{
	u8 *buf = map_buffer(buf_size, MAP_PRIVATE, -1);

	/* A huge page would make the counters include pages that were never touched. */
	madvise(buf, buf_size, MADV_NOHUGEPAGE);
	use_buffer(end, buf, paged_mr(end, buf, buf_size, paging));
}

int advise_list(struct ibv_pd *pd, u64 advice, u64 flags, struct ibv_sge *sge, int count)
{
	const struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_ADVISE_MR_PD_HANDLE, .data = pd->handle },
		{ UVERBS_ATTR_ADVISE_MR_ADVICE, sizeof(advice), .data = advice },
		{ UVERBS_ATTR_ADVISE_MR_FLAGS, sizeof(flags), .data = flags },
		{ UVERBS_ATTR_ADVISE_MR_SGE_LIST, count * sizeof(*sge), .data = (uintptr_t)sge },
	};
	u64 command[(sizeof(struct ib_uverbs_ioctl_hdr) + sizeof(attrs)) / sizeof(u64)];
	const struct ib_uverbs_ioctl_hdr header = {
		.length = sizeof(command),
		.object_id = UVERBS_OBJECT_MR,
		.method_id = UVERBS_METHOD_ADVISE_MR,
		.num_attrs = ARRAY_SIZE(attrs),
		.driver_id = RDMA_DRIVER_RXE,
	};

	memcpy(mempcpy(command, &header, sizeof(header)), attrs, sizeof(attrs));
	return ioctl(pd->context->cmd_fd, RDMA_VERBS_IOCTL, command) ? errno : 0;
}

static bool names_device(const char *word, const struct end *end)
{
	const char *device = ibv_get_device_name(end->ctx->device);

	return strcspn(word, "/") == strlen(device) && !strncmp(word, device, strlen(device));
}

/* In the output, each device's name is followed by its counters. */
static u64 sum_counter(const char *command, struct end *end, const char *name)
{
	FILE *output = popen(command, "r");
	bool ours = false, found = false;
	u64 total = 0, value;
	char word[64];

	expect(output);
	while (fscanf(output, "%63s", word) == 1) {
		if (names_device(word, &req) || names_device(word, &rsp))
			ours = names_device(word, end);
		if (ours && !strcmp(word, name) && fscanf(output, "%llu", &value) == 1) {
			total += value;
			found = true;
		}
	}
	expect_eq(pclose(output), 0);
	if (!found)
		fail("\"%s\" shows no %s", command, name);
	return total;
}

u64 mr_counter(struct end *end, const char *name)
{
	return sum_counter("rdma statistic show mr", end, name);
}

u64 port_counter(struct end *end, const char *name)
{
	return sum_counter("rdma statistic show", end, name);
}

void expect_zeros(const u8 *buf, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (buf[i])
			fail("byte %zu of %zu is %#x, expected 0", i, len, buf[i]);
}
