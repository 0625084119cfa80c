// SPDX-License-Identifier: GPL-2.0
/*
 * This library is preloaded into every program in virtual time. Computing takes no
 * time there, and nothing preempts it, so a loop that makes no system call would stop
 * the clock for good. The library makes a poll of an empty CQ or a held spin lock sleep.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include <infiniband/verbs.h>

/*
 * Each sleep costs the host some ten microseconds, so each is longer than the last
 * by a 64th. A wait then ends late by a 64th of its length plus FIRST_SLEEP_NS.
 */
#define FIRST_SLEEP_NS		250
#define GROWTH			64
#define LONGEST_SLEEP_NS	250000

/* A program that reads the clock this many times in a row is waiting for time to pass. */
#define BUSY_READINGS		64
#define READING_SLEEP_NS	50000

static __thread long sleep_ns = FIRST_SLEEP_NS;

/* A guest has only the rxe provider, so one copy of each of its functions is enough. */
static int (*provider_poll_cq)(struct ibv_cq *cq, int count, struct ibv_wc *wc);
static int (*provider_start_poll)(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr);
static __typeof__(ibv_create_cq_ex) *provider_create_cq_ex;

static void sleep_for(long ns)
{
	struct timespec time = { .tv_nsec = ns };
	int saved_errno = errno;

	/* The C library's function would be a cancellation point. */
	syscall(SYS_nanosleep, &time, NULL);
	errno = saved_errno;
}

static void let_time_pass(void)
{
	sleep_for(sleep_ns);
	if (sleep_ns < LONGEST_SLEEP_NS)
		sleep_ns += sleep_ns / GROWTH;
}

static void after_poll(int was_empty)
{
	if (was_empty)
		let_time_pass();
	else
		sleep_ns = FIRST_SLEEP_NS;
}

static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	int polled = provider_poll_cq(cq, count, wc);

	after_poll(!polled);
	return polled;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	int err = provider_start_poll(cq, attr);

	after_poll(err == ENOENT);
	return err;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq = provider_create_cq_ex(context, attr);

	if (cq) {
		provider_start_poll = cq->start_poll;
		cq->start_poll = start_poll;
	}
	return cq;
}

/* RTLD_NEXT would miss a libibverbs that came with a plug-in, as UCX's does. */
static struct ibv_context *library_open_device(struct ibv_device *device)
{
	void *library = dlopen("libibverbs.so.1", RTLD_LAZY);
	__typeof__(ibv_open_device) *open_device;
	struct ibv_context *context;

	open_device = dlsym(library, "ibv_open_device");
	context = open_device(device);
	dlclose(library);
	return context;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = library_open_device(device);
	struct verbs_context *extended;

	if (!context)
		return NULL;

	provider_poll_cq = context->ops.poll_cq;
	context->ops.poll_cq = poll_cq;

	extended = verbs_get_ctx_op(context, create_cq_ex);
	if (extended) {
		provider_create_cq_ex = extended->create_cq_ex;
		extended->create_cq_ex = create_cq_ex;
	}
	return context;
}

/*
 * perftest waits for a fifth of a second by reading this clock, which would take
 * a million system calls. So once a program has done nothing else for a while,
 * each reading sleeps first.
 */
int gettimeofday(struct timeval *now, void *zone)
{
	static __thread unsigned int readings;
	static __thread struct timeval last;
	struct timeval passed;

	if (syscall(SYS_gettimeofday, now, zone))
		return -1;

	timersub(now, &last, &passed);
	if (passed.tv_sec || passed.tv_usec > 1) {
		readings = 0;
	} else if (++readings > BUSY_READINGS) {
		sleep_for(READING_SLEEP_NS);
		syscall(SYS_gettimeofday, now, zone);
	}
	last = *now;
	return 0;
}

int pthread_spin_lock(pthread_spinlock_t *lock)
{
	while (pthread_spin_trylock(lock))
		let_time_pass();
	return 0;
}
