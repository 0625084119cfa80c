// SPDX-License-Identifier: GPL-2.0
/* Judging a request by its error, and by the state before and after it. See outcome.h. */

#include "log.h"
#include "outcome.h"

static struct state {
	size_t len;
	u8 at[16 * 1024];
} before, after;

static void (*read_state)(void);

void record_state(const void *data, size_t len)
{
	expect(after.len + len <= sizeof(after.at));
	memcpy(after.at + after.len, data, len);
	after.len += len;
}

void record_reply(const struct nlmsghdr *reply)
{
	record_state(mnl_nlmsg_get_payload(reply), mnl_nlmsg_get_payload_len(reply));
}

static bool has_changed(void)
{
	bool changed;

	after.len = 0;
	read_state();
	expect(after.len);
	changed = after.len != before.len || memcmp(after.at, before.at, after.len);
	before.len = after.len;
	memcpy(before.at, after.at, after.len);
	return changed;
}

void watch_state(void (*read)(void))
{
	read_state = read;
	has_changed();
}

static struct verdict submit_for_refusal(int error)
{
	struct verdict verdict = submit_request(NULL);

	if (verdict.error != error)
		fail("got \"%s\" (%s), expected \"%s\"",
		     strerror(verdict.error), verdict.reason, strerror(error));
	expect(!has_changed());
	return verdict;
}

void expect_refused(int error, const char *reason)
{
	struct verdict verdict;

	log_watch();
	verdict = submit_for_refusal(error);
	if (reason && !strstr(verdict.reason, reason) && !log_has(reason))
		fail("the reason is \"%s\", expected \"%s\"", verdict.reason, reason);
}

void expect_blamed(int error, u32 offset)
{
	struct verdict verdict = submit_for_refusal(error);

	expect(*verdict.reason);
	expect_eq(verdict.blamed, offset);
}

/* Before Linux 6.5, a dump that is refused at its start gives no reason. */
void expect_dump_refused(u32 offset)
{
	if (kernel_is_before(6, 5))
		expect_refused(EINVAL, NULL);
	else
		expect_blamed(EINVAL, offset);
}

void expect_missing(u16 type)
{
	expect_eq(submit_for_refusal(EINVAL).missing, type);
}

void expect_changed(void)
{
	struct verdict verdict = submit_request(NULL);

	if (verdict.error)
		fail("got \"%s\" (%s)", strerror(verdict.error), verdict.reason);
	expect(has_changed());
}

bool expect_all_or_nothing(void)
{
	bool refused = submit_request(NULL).error, changed = has_changed();

	expect(!refused || !changed);
	return refused;
}
