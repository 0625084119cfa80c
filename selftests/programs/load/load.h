/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A load runs until SIGTERM, through any fault. An operation may fail, but one
 * that is acknowledged must have been done, once and rightly; if not, the program
 * says so and exits with 1. Its status file holds how many succeeded and failed.
 */
#ifndef LOAD_H
#define LOAD_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void load_begin(const char *status_file);
bool load_goes_on(void);
void load_count(bool success);
void load_nap(void);

/* The same for the same WEIR_SEED and @n */
uint64_t load_random(uint64_t n);
void load_fill(void *buf, size_t len, uint64_t n);

#endif
