// SPDX-License-Identifier: GPL-2.0
/* What the loads share: the status file, stopping at SIGTERM, and seeded data. */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load.h"

#define BACK_OFF_US	200000

static atomic_bool stopped;
static uint64_t seed = 1;
static int status;

static void stop(int signal)
{
	stopped = signal;
}

void load_begin(const char *status_file)
{
	const char *text = getenv("WEIR_SEED");

	if (text)
		seed = strtoull(text, NULL, 10);
	status = open(status_file, O_WRONLY | O_CREAT, 0644);
	if (status < 0)
		err(2, "%s", status_file);
	signal(SIGTERM, stop);
}

bool load_is_running(void)
{
	return !stopped;
}

void load_count(bool success)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static unsigned long counts[2];
	char text[48];
	int len;

	pthread_mutex_lock(&lock);
	counts[success]++;
	len = snprintf(text, sizeof(text), "%10lu %10lu\n", counts[true], counts[false]);
	if (pwrite(status, text, len, 0) != len)
		err(2, "status");
	pthread_mutex_unlock(&lock);
}

void load_back_off(void)
{
	usleep(BACK_OFF_US);
}

uint64_t load_random(uint64_t n)
{
	for (int round = 0; round < 3; round++) {
		n = (n + seed) * 0x9e3779b97f4a7c15ULL;
		n ^= n >> 29;
	}
	return n;
}

void load_fill(void *buf, size_t len, uint64_t n)
{
	uint64_t word = load_random(n), step = word | 1;
	size_t i;

	for (i = 0; i + sizeof(word) <= len; i += sizeof(word), word += step)
		memcpy((char *)buf + i, &word, sizeof(word));
	memcpy((char *)buf + i, &word, len - i);
}
