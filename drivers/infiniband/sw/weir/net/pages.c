// SPDX-License-Identifier: GPL-2.0
/*
 * Many kernels zero each allocation, which costs as much as filling it. So each CPU
 * carves its skbs' heads and data from a ring of recycled pages. A page is reused when
 * the skbs that referred to it have been freed. The ring grows only while its oldest
 * page is still in use, so as little memory as possible is touched.
 *
 * A page_frag_cache recycles only its one page. A page_pool gives up any page that software
 * GSO's segments still refer to when the batch is freed. Documentation/speed.md has the costs.
 */

#include "compat/compat.h"
#include "net/pages.h"
#include "proto/packet.h"

#define RING_PAGES	32
#define PAGE_GFP	(GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)

struct page_ring {
	local_lock_t lock;	/* on PREEMPT_RT, disabling bottom halves is not enough */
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

static struct page *pop_oldest_page(struct page_ring *ring)
{
	return ring->pages[ring->tail++ % RING_PAGES];
}

void weir_pages_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page_ring *ring = per_cpu_ptr(&page_ring, cpu);

		while (ring->tail != ring->head)
			put_page(pop_oldest_page(ring));
	}
}

static bool page_is_unused(const struct page *page)
{
	return page_ref_count(page) == 1;
}

static bool can_reuse(struct page *page, unsigned int len)
{
	return page_is_unused(page) && page_size(page) >= len;
}

/* Reuse the oldest page if it is free, or else allocate. If that fails, reuse any free page. */
static struct page *reuse_or_alloc_page(struct page_ring *ring, unsigned int len)
{
	unsigned int tries = ring->head - ring->tail;
	struct page *page;

	if (tries && can_reuse(ring->pages[ring->tail % RING_PAGES], len))
		return pop_oldest_page(ring);

	page = alloc_pages(PAGE_GFP, get_order(SZ_32K)) ?:
	       alloc_pages(PAGE_GFP, get_order(max_t(u32, len, WEIR_MAX_PACKET_LEN)));
	if (page) {
		if (tries == RING_PAGES)
			put_page(pop_oldest_page(ring));
		return page;
	}

	while (tries--) {
		page = pop_oldest_page(ring);
		if (can_reuse(page, len))
			return page;
		ring->pages[ring->head++ % RING_PAGES] = page;
	}
	return NULL;
}

static noinline bool open_next_page(struct page_ring *ring, unsigned int len)
{
	struct page *page = reuse_or_alloc_page(ring, len);

	if (!page)
		return false;

	ring->pages[ring->head++ % RING_PAGES] = page;
	ring->page = page;
	ring->start = page_address(page);
	ring->size = page_size(page);
	ring->offset = 0;
	return true;
}

static u8 *find_space(struct page_ring *ring, unsigned int len)
{
	if (ring->offset + len > ring->size && !open_next_page(ring, len))
		return NULL;
	return ring->start + ring->offset;
}

/* Return an empty skb whose head has room for @len bytes, or NULL. */
struct sk_buff *weir_pages_new_skb(unsigned int len)
{
	struct page_ring *ring = this_cpu_ptr(&page_ring);
	unsigned int size = SKB_HEAD_ALIGN(len);
	struct sk_buff *skb;
	u8 *head;

	lockdep_assert_in_softirq();

	ring->offset = ring->page && page_is_unused(ring->page) ? 0 : SKB_DATA_ALIGN(ring->offset);
	head = find_space(ring, size);
	skb = head ? napi_build_skb(head, size) : NULL;
	if (skb) {
		get_page(ring->page);
		ring->offset += size;
	}
	return skb;
}

/*
 * Return space for at least @len bytes, or NULL, and reduce *@room to the size of that
 * space. The caller owns it until its next call into this file, which may be
 * weir_pages_attach().
 */
u8 *weir_pages_find(unsigned int len, unsigned int *room)
{
	struct page_ring *ring = this_cpu_ptr(&page_ring);
	u8 *place = find_space(ring, len);

	*room = min(*room, ring->size - ring->offset);
	return place;
}

/*
 * Append the first @len bytes from weir_pages_find() to @skb, which must have a frag to
 * spare.
 */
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
