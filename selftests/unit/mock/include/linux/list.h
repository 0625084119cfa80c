/* SPDX-License-Identifier: GPL-2.0 */
/* Doubly linked lists. */
#ifndef MOCK_LINUX_LIST_H
#define MOCK_LINUX_LIST_H

#include <linux/compiler.h>

struct hlist_node {};

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

#define list_first_entry(head, type, member)	container_of((head)->next, type, member)

void list_add_tail(struct list_head *node, struct list_head *head);
void list_del(struct list_head *node);

/* The one such list is of a multicast group's members, and the mock has no group. */
#define list_for_each_entry_rcu(pos, head, ...)	for (; ((pos) = NULL); (void)(head))

#endif
