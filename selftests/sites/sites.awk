# SPDX-License-Identifier: GPL-2.0
# Reads, for each module, `objdump -t` of its objects and then `objdump -tr` of itself.
# Prints a line for each call of an allocator:
#
#	MODULE SOURCE CALLER CALLEE SECTION OFFSET
#
# OFFSET is that of the call's operand, in hexadecimal.

BEGIN {
	# The kernel's allocators, and what else the modules call to have something made
	callees = "^_*(kv?malloc(_cache|_node|_large)?|vmalloc|kmem_cache_(alloc|create_args)" \
		"|kmemdup|memdup_user|pcpu_alloc|xa_(alloc|alloc_cyclic|insert|store)" \
		"|([a-z]+_)?alloc_[a-z_]+|vm_insert_page|napi_build_skb|pskb_[a-z_]+" \
		"|skb_(clone|copy|gso_segment|ensure_writable)|(udp_)?sock_create[a-z0-9_]*" \
		"|ib_(register_device|device_set_netdev|umem_get)|rdma_user_mmap_entry_insert" \
		"|nf_register_net_hooks|register_netdevice|genl_register_family" \
		"|netdev_upper_dev_link|dcb_ieee_setapp|ip_mc_inc_group|ipv6_dev_mc_inc" \
		")(_noprof)?-"
}

/: +file format / {
	file = $1
	sub(/.*drivers\/(infiniband\/sw\/weir|net\/swdcb)\//, "", file)
	linked = sub(/\.ko:$/, "", file)
	sub(/\.o:$/, ".c", file)
	split("", starts)
}

# A static function's name need not be unique, so its size is part of the key.
$3 == "F" && !linked {
	source_of[$NF, $5] = file
}

$3 == "F" && linked {
	name[$4, $1] = $NF
	size[$4, $1] = $5
	starts[$4] = starts[$4] " " $1
}

/^RELOCATION RECORDS/ {
	section = substr($4, 2, length($4) - 3)
	count = split(starts[section], start)
}

$2 == "R_X86_64_PLT32" && $3 ~ callees {
	# The numbers have one width, so they compare as text.
	best = ""
	for (i = 1; i <= count; i++)
		if (start[i] "" <= $1 "" && start[i] "" > best)
			best = start[i] ""
	sub(/(_noprof)?-0x.*/, "", $3)
	caller = name[section, best]
	print file, source_of[caller, size[section, best]], caller, $3, section, $1
}
