// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "attr.h"

void malformed_reply(void)
{
	errx(EXIT_REFUSED, "the kernel's message is malformed");
}

static void index_attrs(const struct nlattr *attr, int left,
			const struct nlattr **attrs, uint16_t max)
{
	for (unsigned int type = 0; type <= max; type++)
		attrs[type] = NULL;

	for (; left > 0; attr = mnl_attr_next(attr)) {
		if (!mnl_attr_ok(attr, left))
			malformed_reply();
		if (mnl_attr_get_type(attr) <= max)
			attrs[mnl_attr_get_type(attr)] = attr;
		left -= MNL_ALIGN(mnl_attr_get_len(attr));
	}
}

void attrs_of_message(const struct nlmsghdr *nlh, size_t header_size,
		      const struct nlattr **attrs, uint16_t max)
{
	size_t size = mnl_nlmsg_get_payload_len(nlh);

	if (size < MNL_ALIGN(header_size))
		malformed_reply();
	index_attrs(mnl_nlmsg_get_payload_offset(nlh, header_size),
		    size - MNL_ALIGN(header_size), attrs, max);
}

void attrs_of_nest(const struct nlattr *nest, const struct nlattr **attrs, uint16_t max)
{
	if (!nest)
		malformed_reply();
	index_attrs(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), attrs, max);
}

static const struct nlattr *require_attr(const struct nlattr *attr, enum mnl_attr_data_type type)
{
	if (!attr || mnl_attr_validate(attr, type))
		malformed_reply();
	return attr;
}

uint8_t attr_u8(const struct nlattr *attr)
{
	return mnl_attr_get_u8(require_attr(attr, MNL_TYPE_U8));
}

uint16_t attr_u16(const struct nlattr *attr)
{
	return mnl_attr_get_u16(require_attr(attr, MNL_TYPE_U16));
}

uint32_t attr_u32(const struct nlattr *attr)
{
	return mnl_attr_get_u32(require_attr(attr, MNL_TYPE_U32));
}

uint64_t attr_u64(const struct nlattr *attr)
{
	return mnl_attr_get_u64(require_attr(attr, MNL_TYPE_U64));
}

const char *attr_string(const struct nlattr *attr)
{
	return mnl_attr_get_str(require_attr(attr, MNL_TYPE_NUL_STRING));
}

void attr_copy(const struct nlattr *attr, void *to, size_t size)
{
	if (!attr || mnl_attr_get_payload_len(attr) < size)
		malformed_reply();
	memcpy(to, mnl_attr_get_payload(attr), size);
}

void attr_copy_string(const struct nlattr *attr, char *to, size_t size)
{
	if (!memccpy(to, attr_string(attr), '\0', size))
		malformed_reply();
}
