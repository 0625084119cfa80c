/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a table of cases in one process and reports them as KTAP.
 * kselftest_harness.h would fork and reopen the devices for each case, which
 * costs more than the cases do in an emulated guest.
 */
#ifndef VERBS_HARNESS_H
#define VERBS_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/types.h>

#include <kselftest.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

struct test_case {
	const char *name;
	void (*run)(long arg);
	long arg;
	/* If set, the case is skipped on rxe. It says how rxe departs from the specification. */
	const char *rxe;
};

/* Each program defines this table, and ends it with an empty entry. */
extern const struct test_case cases[];

/* A failed expectation ends the case. */
#define expect(cond) expect_at(cond, #cond, __FILE__, __LINE__)
#define expect_eq(got, want) expect_eq_at(got, want, #got, __FILE__, __LINE__)

void expect_at(bool ok, const char *text, const char *file, int line);
void expect_eq_at(u64 got, u64 want, const char *text,
		  const char *file, int line);
__noreturn __printf(1, 2) void fail(const char *fmt, ...);
__noreturn void skip(const char *reason);

/* Names the step that the case has reached, for the report of a failure. */
__printf(1, 2) void step(const char *fmt, ...);

/* Calls @undo when the case ends, last in first out. The case fails unless @undo returns 0. */
void defer(int (*undo)(void *object), void *object);

/* undo_since() runs the cleanups that were deferred since defer_mark() returned @mark. */
int defer_mark(void);
void undo_since(int mark);

/* Runs @run as a case in a new process, whose exit status is KSFT_PASS if it passes. */
pid_t fork_case(void (*run)(long arg), long arg);

long env_long(const char *name, long fallback);

/* For cases that need a feature which older kernels lack */
bool kernel_is_before(int major, int minor);

/* Runs a shell command, and tells whether it succeeded. */
__printf(1, 2) bool shell(const char *fmt, ...);

/* For polling loops: deadline_wait() sleeps briefly, or fails the case if @deadline has passed. */
double deadline_start(void);
void deadline_wait(double deadline, const char *what);

/* Sleeps before a check that something has not happened, so that it had time to. */
void settle(void);

/* fill() writes data that depends on the seed and the position; fill_guard() a fixed byte. */
void fill(void *buf, size_t len, u64 seed);
void fill_guard(void *buf, size_t len);
void expect_same(const void *got, const void *want, size_t len);
void expect_guard(const void *buf, size_t len);

#endif
