// SPDX-License-Identifier: GPL-2.0
/* A property's cases run in a child, so that however one dies, the parent can name it. */

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <kselftest.h>

#include "seeded.h"

#define CASES_PER_SEED	100000000ULL
#define CASE_SECONDS	20		/* of CPU time: more is an endless loop */
#define TIMER_CASES	64		/* share one setting of that timer */

bool replaying;

static u64 state;

/* SplitMix64, whose streams from neighbouring seeds are unrelated */
u64 random_u64(void)
{
	u64 z = state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

u64 random_between(u64 least, u64 most)
{
	return least + (u64)(random_u64() * ((__uint128_t)(most - least) + 1) >> 64);
}

/* Each number of digits is about as likely as another. */
u64 random_magnitude(u64 least, u64 most)
{
	int bits = 64 - __builtin_clzll(most | 1), fewest = 64 - __builtin_clzll(least | 1);

	most >>= random_below(bits - fewest + 1);
	return random_between(least, max(most, least));
}

/* As often as not, an end of the range */
u64 random_extreme(u64 least, u64 most)
{
	if (one_in(2))
		return one_in(2) ? least : most;
	return random_magnitude(least, most);
}

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static u64 decimal(const char *text)
{
	char *end;
	u64 value = strtoull(text, &end, 10);

	if (*end || end == text)
		ksft_exit_fail_msg("'%s' is not a seed\n", text);
	return value;
}

static void run_cases(const struct property *property, u64 *seed, u64 cases)
{
	const struct itimerval limit = { .it_value.tv_sec = CASE_SECONDS };

	for (u64 i = 0; i < cases; i++, ++*seed) {
		if (i % TIMER_CASES == 0)
			setitimer(ITIMER_VIRTUAL, &limit, NULL);
		state = *seed;
		property->run_case();
	}
	if (property->sum_up && !replaying)
		property->sum_up();
}

static double seconds(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

static void check(const struct property *property, u64 first, u64 cases)
{
	u64 *seed = mmap(NULL, sizeof(*seed), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct rusage usage;
	int status;
	pid_t child;

	*seed = first;
	child = fork();
	if (!child) {
		run_cases(property, seed, cases);
		exit(0);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		ksft_exit_fail_perror("cannot run a child");

	ksft_print_msg("%llu cases in %.1f CPU-seconds\n", *seed - first,
		       seconds(usage.ru_utime) + seconds(usage.ru_stime));
	if (status && *seed - first < cases) {
		ksft_print_msg("the case with seed %llu %s. To replay it:\n", *seed,
			       WTERMSIG(status) == SIGVTALRM ? "does not end" : "fails");
		ksft_print_msg("  make test T=unit/%s:%s:%llu\n",
			       program_invocation_short_name, property->name, *seed);
	}
	ksft_test_result(!status, "%s\n", property->name);
	munmap(seed, sizeof(*seed));
}

static u64 first_seed(void)
{
	return decimal(setting("WEIR_SEED") ?: "1") * CASES_PER_SEED;
}

static u64 cases_of(const struct property *property)
{
	if (setting("WEIR_STRESS"))
		return 200ULL * property->cases;
	return (setting("WEIR_LONG") ? 10ULL : 1) * property->cases;
}

/* @what is a property's name, and perhaps a colon and a case's seed. */
static void check_one(const struct property *property, const char *what)
{
	size_t len = strcspn(what, ":");

	while (property->name && (strlen(property->name) != len ||
				  strncmp(property->name, what, len)))
		property++;
	if (!property->name)
		ksft_exit_fail_msg("there is no property '%.*s'\n", (int)len, what);

	ksft_set_plan(1);
	replaying = what[len];
	if (replaying)
		check(property, decimal(what + len + 1), 1);
	else
		check(property, first_seed(), cases_of(property));
}

static void check_all(const struct property *properties)
{
	unsigned int count = 0;

	while (properties[count].name)
		count++;
	ksft_set_plan(count);
	for (unsigned int i = 0; i < count; i++)
		check(&properties[i], first_seed(), cases_of(&properties[i]));
}

int check_properties(const struct property *properties)
{
	ksft_print_header();
	if (setting("WEIR_ONLY"))
		check_one(properties, setting("WEIR_ONLY"));
	else
		check_all(properties);
	ksft_finished();
}
