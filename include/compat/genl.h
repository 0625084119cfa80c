/* SPDX-License-Identifier: GPL-2.0 */
/* Generic netlink in the ways that every kernel has. */
#ifndef COMPAT_GENL_H
#define COMPAT_GENL_H

#include <net/genetlink.h>

/* For genl_ops.start. A dump shares its command's policy, but takes no filter. */
static inline int genl_refuse_attrs(struct netlink_callback *cb)
{
	if (nlmsg_attrlen(cb->nlh, GENL_HDRLEN) <= 0)
		return 0;

	NL_SET_ERR_MSG_ATTR(cb->extack, nlmsg_attrdata(cb->nlh, GENL_HDRLEN),
			    "A dump takes no attributes");
	return -EINVAL;
}

/* Older kernels take a full message for the failure of the whole dump. */
static inline int genl_dump_result(const struct sk_buff *msg, int err)
{
	return err == -EMSGSIZE && msg->len ? msg->len : err;
}

#endif
