/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A load is a program that runs verified traffic until SIGTERM, through any fault. An
 * operation may fail, but an acknowledged operation must have been done once and correctly;
 * otherwise the program says so and exits with 1. Its status file holds the numbers of
 * operations that succeeded and failed.
 */
#ifndef LOAD_H
#define LOAD_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void load_begin(const char *status_file);
bool load_is_running(void);
void load_count(bool success);
void load_back_off(void);

/* These return the same values whenever WEIR_SEED and @n are the same. */
uint64_t load_random(uint64_t n);
void load_fill(void *buf, size_t len, uint64_t n);

#endif
