/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for generic netlink dumps that behave the same on all supported kernels. */
#ifndef COMPAT_GENL_H
#define COMPAT_GENL_H

#include <net/genetlink.h>

/*
 * A genl_ops.start callback that refuses all attributes. A dump shares its command's
 * policy, so it would otherwise accept attributes that it does not filter by.
 */
static inline int genl_refuse_attrs(struct netlink_callback *cb)
{
	if (nlmsg_attrlen(cb->nlh, GENL_HDRLEN) <= 0)
		return 0;

	NL_SET_ERR_MSG_ATTR(cb->extack, nlmsg_attrdata(cb->nlh, GENL_HDRLEN),
			    "A dump takes no attributes");
	return -EINVAL;
}

/*
 * Return this from a dumpit callback. Older kernels fail the whole dump on -EMSGSIZE,
 * even if that only means that @msg is full.
 */
static inline int genl_dump_result(const struct sk_buff *msg, int err)
{
	return err == -EMSGSIZE && msg->len ? msg->len : err;
}

#endif
