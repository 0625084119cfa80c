// SPDX-License-Identifier: GPL-2.0
/* register DEVICE MIB [odp]: prints how many milliseconds ibv_reg_mr() takes. */

#include <err.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

static double clock_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static struct ibv_pd *open_pd(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *ctx = NULL;

	for (int i = 0; list && list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name))
			ctx = ibv_open_device(list[i]);
	return ctx ? ibv_alloc_pd(ctx) : NULL;
}

int main(int argc, char **argv)
{
	bool odp = argc == 4 && !strcmp(argv[3], "odp");
	struct ibv_pd *pd;
	double began;
	void *memory;
	size_t size;

	if (argc != 3 && !odp)
		errx(1, "usage: register DEVICE MIB [odp]");
	pd = open_pd(argv[1]);
	if (!pd)
		errx(1, "cannot open %s", argv[1]);

	size = strtoul(argv[2], NULL, 10) << 20;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	/* Small pages are the harder case. Fault them in first: that is not the driver's work. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	if (!odp && madvise(memory, size, MADV_POPULATE_WRITE))
		err(1, "madvise");

	began = clock_ms();
	if (!ibv_reg_mr(pd, memory, size, ACCESS | (odp ? IBV_ACCESS_ON_DEMAND : 0)))
		err(1, "ibv_reg_mr");
	printf("%.3f\n", clock_ms() - began);
	return 0;
}
