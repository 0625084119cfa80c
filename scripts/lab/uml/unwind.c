// SPDX-License-Identifier: GPL-2.0
/*
 * The checkers save a stack trace at each allocation. UML makes one by looking
 * up every word of the stack; following the frame pointers is far cheaper.
 */
#include <linux/stacktrace.h>
#include <linux/thread_info.h>
#include <asm/stacktrace.h>

#include "wrap.h"

/* Stacks grow down, and are aligned to their size. */
static bool is_outer_frame(const struct stack_frame *frame, const struct stack_frame *outer)
{
	unsigned long end = ALIGN((unsigned long)frame + 1, THREAD_SIZE);

	return outer > frame && (unsigned long)outer <= end - sizeof(*outer);
}

void __wrap_save_stack_trace(struct stack_trace *trace)
{
	const struct stack_frame *frame = __builtin_frame_address(0);
	unsigned int skip = trace->skip;

	while (trace->nr_entries < trace->max_entries) {
		if (skip)
			skip--;
		else
			trace->entries[trace->nr_entries++] = frame->return_address;

		if (!is_outer_frame(frame, frame->next_frame))
			break;
		frame = frame->next_frame;
	}
}
