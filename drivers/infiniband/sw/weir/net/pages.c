// SPDX-License-Identifier: GPL-2.0
/*
 * Many kernels zero each allocation, which costs as much as filling it. So each
 * CPU carves its skbs' heads and data from pages that go round. One is reused
 * when the skbs that had it are gone, and the ring grows only while the oldest is
 * not, so as little memory is touched as may be.
 */

#include "compat/compat.h"
#include "net/pages.h"
#include "proto/packet.h"

#define RING_PAGES	32
#define PAGE_GFP	(GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)

struct page_ring {
	local_lock_t lock;	/* on PREEMPT_RT, disabling bottom halves excludes nobody */
	struct page *page;	/* the newest, which is being filled */
	u8 *start;
	unsigned int size;
	unsigned int offset;
	unsigned int head;
	unsigned int tail;
	struct page *pages[RING_PAGES];
};

static DEFINE_PER_CPU(struct page_ring, page_ring) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

void weir_pages_lock(void)
{
	local_lock_nested_bh(&page_ring.lock);
}

void weir_pages_unlock(void)
{
	local_unlock_nested_bh(&page_ring.lock);
}

static struct page *take_oldest(struct page_ring *ring)
{
	return ring->pages[ring->tail++ % RING_PAGES];
}

void weir_pages_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page_ring *ring = per_cpu_ptr(&page_ring, cpu);

		while (ring->tail != ring->head)
			put_page(take_oldest(ring));
	}
}

static bool is_free(const struct page *page)
{
	return page_ref_count(page) == 1;
}

static bool can_reuse(struct page *page, unsigned int len)
{
	return is_free(page) && page_size(page) >= len;
}

/* The oldest page if it is free, else a new one. Without memory, any that is free. */
static struct page *take_page(struct page_ring *ring, unsigned int len)
{
	unsigned int tries = ring->head - ring->tail;
	struct page *page;

	if (tries && can_reuse(ring->pages[ring->tail % RING_PAGES], len))
		return take_oldest(ring);

	page = alloc_pages(PAGE_GFP, get_order(SZ_32K)) ?:
	       alloc_pages(PAGE_GFP, get_order(max_t(u32, len, WEIR_MAX_PACKET_LEN)));
	if (page) {
		if (tries == RING_PAGES)
			put_page(take_oldest(ring));
		return page;
	}

	while (tries--) {
		page = take_oldest(ring);
		if (can_reuse(page, len))
			return page;
		ring->pages[ring->head++ % RING_PAGES] = page;
	}
	return NULL;
}

static noinline bool next_page(struct page_ring *ring, unsigned int len)
{
	struct page *page = take_page(ring, len);

	if (!page)
		return false;

	ring->pages[ring->head++ % RING_PAGES] = page;
	ring->page = page;
	ring->start = page_address(page);
	ring->size = page_size(page);
	ring->offset = 0;
	return true;
}

static u8 *find(struct page_ring *ring, unsigned int len)
{
	if (ring->offset + len > ring->size && !next_page(ring, len))
		return NULL;
	return ring->start + ring->offset;
}

/* An empty skb whose head has room for @len bytes, or NULL */
struct sk_buff *weir_pages_new_skb(unsigned int len)
{
	struct page_ring *ring = this_cpu_ptr(&page_ring);
	unsigned int size = SKB_HEAD_ALIGN(len);
	struct sk_buff *skb;
	u8 *head;

	lockdep_assert_in_softirq();

	ring->offset = ring->page && is_free(ring->page) ? 0 : SKB_DATA_ALIGN(ring->offset);
	head = find(ring, size);
	skb = head ? napi_build_skb(head, size) : NULL;
	if (skb) {
		get_page(ring->page);
		ring->offset += size;
	}
	return skb;
}

/*
 * A place for at least @len bytes, or NULL. *@room is cut to what it holds. It is
 * the caller's until the next call here, which may be weir_pages_attach().
 */
u8 *weir_pages_find(unsigned int len, unsigned int *room)
{
	struct page_ring *ring = this_cpu_ptr(&page_ring);
	u8 *place = find(ring, len);

	*room = min(*room, ring->size - ring->offset);
	return place;
}

/* Append the first @len bytes of that place to @skb, which must have a frag to spare. */
void weir_pages_attach(struct sk_buff *skb, unsigned int len)
{
	struct page_ring *ring = this_cpu_ptr(&page_ring);
	int frags = skb_shinfo(skb)->nr_frags;

	if (skb_can_coalesce(skb, frags, ring->page, ring->offset)) {
		skb_coalesce_rx_frag(skb, frags - 1, len, len);
	} else {
		get_page(ring->page);
		skb_add_rx_frag(skb, frags, ring->page, ring->offset, len, len);
	}
	ring->offset += len;
}
