// SPDX-License-Identifier: GPL-2.0
/*
 * main() for every program that has a table of cases. See harness.h.
 *
 * Usage: PROGRAM [PATTERN]    runs the cases whose names match the glob
 *
 * VERBS_DEV_A, VERBS_GID_A    device and GID index of the requester
 * VERBS_DEV_B, VERBS_GID_B    those of the responder
 * VERBS_NS_A, VERBS_IF_A      namespace and netdev of the requester
 * VERBS_NS_B, VERBS_IF_B      those of the responder
 * VERBS_HOPS_LEFT             the hop limit with which a packet reaches B (64)
 * VERBS_DEADLINE              seconds to wait for any one thing (30)
 * VERBS_ODP                   1 pages the buffers on demand, anew for each connection
 * VERBS_TYPE                  "rxe" skips the cases that rxe is known to fail
 */
#include <fnmatch.h>
#include <setjmp.h>
#include <sys/utsname.h>
#include <time.h>

#include "pair.h"

#define GUARD_BYTE	0xa5
#define MAX_DEFERRED	256

static struct {
	int (*undo)(void *object);
	void *object;
} deferred[MAX_DEFERRED];
static int nr_deferred;

static jmp_buf case_exit;
static char current_step[128];
static const char *skip_reason;

void fail(const char *fmt, ...)
{
	char text[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	ksft_print_msg("%s%s%s\n", current_step, *current_step ? ": " : "",
		       text);
	longjmp(case_exit, KSFT_FAIL);
}

void skip(const char *reason)
{
	skip_reason = reason;
	longjmp(case_exit, KSFT_SKIP);
}

void step(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(current_step, sizeof(current_step), fmt, args);
	va_end(args);
}

void expect_at(bool ok, const char *text, const char *file, int line)
{
	if (!ok)
		fail("%s:%d: expected %s (errno %d)", file, line, text, errno);
}

void expect_eq_at(u64 got, u64 want, const char *text,
		  const char *file, int line)
{
	if (got != want)
		fail("%s:%d: %s is %#llx, expected %#llx",
		     file, line, text, got, want);
}

void defer(int (*undo)(void *object), void *object)
{
	expect(nr_deferred < MAX_DEFERRED);
	deferred[nr_deferred].undo = undo;
	deferred[nr_deferred++].object = object;
}

static bool run_deferred(int mark)
{
	bool ok = true;

	while (nr_deferred > mark) {
		int i = --nr_deferred;
		int err = deferred[i].undo(deferred[i].object);

		if (err) {
			ksft_print_msg("cleanup %d: %s\n", i, strerror(err));
			ok = false;
		}
	}
	return ok;
}

int defer_mark(void)
{
	return nr_deferred;
}

void undo_since(int mark)
{
	expect(run_deferred(mark));
}

long env_long(const char *name, long fallback)
{
	const char *text = getenv(name);

	return text && *text ? strtol(text, NULL, 0) : fallback;
}

bool kernel_is_before(int major, int minor)
{
	struct utsname kernel;
	char release[16];

	uname(&kernel);
	snprintf(release, sizeof(release), "%d.%d", major, minor);
	return strverscmp(kernel.release, release) < 0;
}

bool shell(const char *fmt, ...)
{
	char command[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);
	return !system(command);
}

static double now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec + ts.tv_nsec / 1e9;
}

double deadline_start(void)
{
	return now() + env_long("VERBS_DEADLINE", 30);
}

void deadline_wait(double deadline, const char *what)
{
	if (now() > deadline)
		fail("gave up waiting for %s", what);
	usleep(500);
}

void settle(void)
{
	usleep(100 * 1000);
}

void fill(void *buf, size_t len, u64 seed)
{
	u64 word = (seed + 1) * 0x9e3779b97f4a7c15ULL;
	u8 *pos = buf;

	for (; len >= sizeof(word); len -= sizeof(word), pos += sizeof(word)) {
		memcpy(pos, &word, sizeof(word));
		word ^= word << 13;
		word ^= word >> 7;
		word ^= word << 17;
	}
	memcpy(pos, &word, len);
}

void fill_guard(void *buf, size_t len)
{
	memset(buf, GUARD_BYTE, len);
}

void expect_same(const void *got, const void *want, size_t len)
{
	const u8 *g = got, *w = want;

	if (!memcmp(got, want, len))
		return;
	for (size_t i = 0; i < len; i++)
		if (g[i] != w[i])
			fail("byte %zu of %zu is %#x, expected %#x",
			     i, len, g[i], w[i]);
	fail("the data arrived after its completion");
}

void expect_guard(const void *buf, size_t len)
{
	const u8 *bytes = buf;

	for (size_t i = 0; i < len; i++)
		if (bytes[i] != GUARD_BYTE)
			fail("guard byte %zu of %zu was overwritten", i, len);
}

static int run_and_catch(const struct test_case *test)
{
	const char *type = getenv("VERBS_TYPE");

	switch (setjmp(case_exit)) {
	case KSFT_FAIL:
		return KSFT_FAIL;
	case KSFT_SKIP:
		return KSFT_SKIP;
	}
	if (test->rxe && type && !strcmp(type, "rxe"))
		skip(test->rxe);
	pair_reset();
	test->run(test->arg);
	return KSFT_PASS;
}

static void run_case(const struct test_case *test)
{
	int result;

	*current_step = '\0';
	result = run_and_catch(test);
	if (!run_deferred(0))
		result = KSFT_FAIL;
	if (result == KSFT_SKIP)
		ksft_test_result_code(result, test->name, "%s", skip_reason);
	else
		ksft_test_result(result == KSFT_PASS, "%s\n", test->name);
}

pid_t fork_case(void (*run)(long arg), long arg)
{
	const struct test_case test = { "child", run, arg };
	pid_t pid = fork();
	int result;

	expect(pid >= 0);
	if (pid)
		return pid;

	nr_deferred = 0;
	result = run_and_catch(&test);
	_exit(run_deferred(0) ? result : KSFT_FAIL);
}

static void open_devices(void)
{
	if (!getenv("VERBS_DEV_A") || !getenv("VERBS_DEV_B"))
		ksft_exit_skip("VERBS_DEV_A and VERBS_DEV_B name no devices\n");
	if (setjmp(case_exit))
		ksft_exit_fail_msg("cannot set up the devices\n");
	end_open(&req, getenv("VERBS_DEV_A"), env_long("VERBS_GID_A", 0));
	end_open(&rsp, getenv("VERBS_DEV_B"), env_long("VERBS_GID_B", 0));
}

int main(int argc, char **argv)
{
	const char *pattern = argc > 1 ? argv[1] : "*";
	const struct test_case *test;
	unsigned int plan = 0;

	ksft_print_header();
	open_devices();

	for (test = cases; test->name; test++)
		plan += !fnmatch(pattern, test->name, FNM_EXTMATCH);
	if (!plan)
		ksft_exit_fail_msg("no case matches %s\n", pattern);
	ksft_set_plan(plan);

	for (test = cases; test->name; test++)
		if (!fnmatch(pattern, test->name, FNM_EXTMATCH))
			run_case(test);
	ksft_finished();
}
