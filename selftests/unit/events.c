// SPDX-License-Identifier: GPL-2.0

#include <stdlib.h>

#include "events.h"

/* A binary heap, from index 1 on */
static struct event *heap;
static size_t count, room;
static u64 order;

static bool is_earlier(const struct event *a, const struct event *b)
{
	return a->at != b->at ? a->at < b->at : a->order < b->order;
}

void schedule(struct event event)
{
	size_t i = ++count;

	if (i >= room) {
		room = 2 * i;
		heap = reallocarray(heap, room, sizeof(event));
	}
	event.order = order++;
	for (; i > 1 && is_earlier(&event, &heap[i / 2]); i /= 2)
		heap[i] = heap[i / 2];
	heap[i] = event;
}

u64 next_event_time(void)
{
	return count ? heap[1].at : TIME_NEVER;
}

struct event next_event(void)
{
	struct event first = heap[1], last = heap[count--];
	size_t i = 1;

	for (size_t child = 2; child <= count; i = child, child *= 2) {
		child += child < count && is_earlier(&heap[child + 1], &heap[child]);
		if (is_earlier(&last, &heap[child]))
			break;
		heap[i] = heap[child];
	}
	heap[i] = last;
	return first;
}
