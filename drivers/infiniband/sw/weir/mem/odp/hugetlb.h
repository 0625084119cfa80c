/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults for a process whose cgroup limits its hugetlb pages. */
#ifndef WEIR_MEM_ODP_HUGETLB_H
#define WEIR_MEM_ODP_HUGETLB_H

#include <linux/mm.h>

/* The arguments of get_user_pages_remote(), for a range within one mapping */
struct weir_gup {
	struct mm_struct *mm;
	unsigned long addr;
	unsigned long count;
	unsigned int flags;
	struct page **pages;
};

#ifdef CONFIG_CGROUP_HUGETLB

bool weir_hugetlb_is_limited(struct pid *owner);
long weir_hugetlb_get_pages(struct pid *owner, struct vm_area_struct *vma,
			    const struct weir_gup *gup);
void weir_hugetlb_exit(void);

#else

static inline bool weir_hugetlb_is_limited(struct pid *owner)
{
	return false;
}

static inline long weir_hugetlb_get_pages(struct pid *owner, struct vm_area_struct *vma,
					  const struct weir_gup *gup)
{
	return -EFAULT;
}

static inline void weir_hugetlb_exit(void)
{
}

#endif
#endif
