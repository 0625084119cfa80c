// SPDX-License-Identifier: GPL-2.0
/*
 *	disk STATUS DISK BACKING-FILE
 *
 * Writes and reads a new remote disk, and checks its backing file too. Each sector
 * records the number of the write that it came from. That must be the last write that
 * was acknowledged, or a later write that failed.
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load.h"

#define WRITERS		2
#define SECTOR		512
#define SECTORS		1024	/* for each writer */
#define BLOCK		8	/* sectors; requests are of whole blocks */

struct sector {
	uint64_t write;		/* counting from 1 */
	char data[SECTOR - sizeof(uint64_t)];
};

struct writer {
	pthread_t thread;
	unsigned int first;	/* its first sector on the disk */
	uint64_t writes;
	uint64_t acked[SECTORS];
	uint64_t tried[SECTORS];
	struct sector *buf;
};

static int disk, backing;

static void make_sector(struct sector *sector, unsigned int number, uint64_t write)
{
	memset(sector, 0, sizeof(*sector));
	sector->write = write;
	if (write)
		load_fill(sector->data, sizeof(sector->data), write << 32 | number);
}

static bool verify_sectors(struct writer *w, int fd, unsigned int start, unsigned int count)
{
	if (pread(fd, w->buf, count * SECTOR, (w->first + start) * SECTOR) != count * SECTOR) {
		if (fd == backing)
			err(2, "the backing file");
		return false;
	}

	for (unsigned int i = start; i < start + count; i++) {
		const struct sector *got = &w->buf[i - start];
		struct sector want;

		make_sector(&want, w->first + i, got->write);
		if (got->write < w->acked[i] || got->write > w->tried[i] ||
		    memcmp(got, &want, SECTOR))
			errx(1, "sector %u of the %s is%s write %lu; %lu was acknowledged",
			     w->first + i, fd == disk ? "disk" : "backing file",
			     memcmp(got, &want, SECTOR) ? " a corrupt" : "", got->write,
			     w->acked[i]);
	}
	return true;
}

static bool write_sectors(struct writer *w, unsigned int start, unsigned int count)
{
	w->writes++;
	for (unsigned int i = start; i < start + count; i++) {
		make_sector(&w->buf[i - start], w->first + i, w->writes);
		w->tried[i] = w->writes;
	}
	if (pwrite(disk, w->buf, count * SECTOR, (w->first + start) * SECTOR) != count * SECTOR)
		return false;

	for (unsigned int i = start; i < start + count; i++)
		w->acked[i] = w->writes;
	return verify_sectors(w, backing, start, count);
}

static void *run_writer(void *arg)
{
	struct writer *w = arg;

	for (uint64_t n = 0; load_is_running(); n++) {
		uint64_t bits = load_random(n << 32 | w->first);
		/* From 4 KiB, which goes inline, to 128 KiB */
		unsigned int count = BLOCK << bits % 6;
		unsigned int start = (bits >> 8) % ((SECTORS - count) / BLOCK + 1) * BLOCK;
		bool success = n % 2 ? verify_sectors(w, disk, start, count) :
				       write_sectors(w, start, count);

		load_count(success);
		if (!success)
			load_back_off();
	}
	verify_sectors(w, backing, 0, SECTORS);
	return NULL;
}

int main(int argc, char **argv)
{
	static struct writer writers[WRITERS];

	if (argc != 4)
		errx(2, "bad usage");
	load_begin(argv[1]);
	disk = open(argv[2], O_RDWR | O_DIRECT);
	backing = open(argv[3], O_RDONLY);
	if (disk < 0 || backing < 0)
		err(2, "open");

	for (int i = 0; i < WRITERS; i++) {
		struct writer *w = &writers[i];

		w->first = i * SECTORS;
		w->buf = aligned_alloc(BLOCK * SECTOR, SECTORS * SECTOR);
		if (!w->buf || pthread_create(&w->thread, NULL, run_writer, w))
			errx(2, "cannot start a writer");
	}
	for (int i = 0; i < WRITERS; i++)
		pthread_join(writers[i].thread, NULL);
	return 0;
}
