# SPDX-License-Identifier: GPL-2.0
# Reads, for each module, `objdump -t` of its objects and then `objdump -tdr` of itself.
# Prints a line for each call of an allocator:
#
#	MODULE SOURCE CALLER CALLEE SECTION OFFSET
#
# OFFSET is where the call returns to, in hexadecimal.

BEGIN {
	# The kernel's allocators, and what else the modules call to have something made
	callees = "^_*(kv?malloc(_cache|_node|_large)?|vmalloc|kmem_cache_(alloc|create_args)" \
		"|kmemdup|memdup_user|pcpu_alloc|xa_(alloc|alloc_cyclic|insert|store)" \
		"|([a-z]+_)?alloc_[a-z_]+|vm_insert_page|napi_build_skb|pskb_[a-z_]+" \
		"|skb_(clone|copy|gso_segment|ensure_writable)|(udp_)?sock_create[a-z0-9_]*" \
		"|ib_(register_device|device_set_netdev|umem_get[a-z_]*)" \
		"|rdma_user_mmap_entry_insert" \
		"|nf_register_net_hooks|register_netdevice|genl_register_family" \
		"|netdev_upper_dev_link|dcb_ieee_setapp|ip_mc_inc_group|ipv6_dev_mc_inc" \
		")(_noprof)?(-|$)"
}

/: +file format / {
	file = $1
	sub(/.*drivers\/(infiniband\/sw\/weir|net\/swdcb)\//, "", file)
	linked = sub(/\.ko:$/, "", file)
	sub(/\.o:$/, ".c", file)
}

# A static function's name need not be unique, so its size is part of the key.
$3 == "F" && !linked {
	source_of[$NF, $5] = file
}

$3 == "F" && linked {
	size[$4, $1] = $5
}

/^Disassembly of section / {
	section = substr($4, 1, length($4) - 1)
}

/^[0-9a-f]+ <.*>:$/ {
	caller = substr($2, 2, length($2) - 3)
	source = source_of[caller, size[section, $1]]
	split("", loaded)
}

# A relocation belongs to the instruction before it. User-Mode Linux loads a function's
# address into a register, and calls that.
$2 ~ /^R_X86_64_/ {
	if ($3 ~ callees && $2 == "R_X86_64_PLT32")
		callee = $3
	else if ($3 ~ callees && $2 == "R_X86_64_64")
		loaded[target] = $3
	next
}

$1 ~ /^[0-9a-f]+:$/ {
	if (callee) {
		sub(/(_noprof)?(-0x.*)?$/, "", callee)
		print file, source, caller, callee, section, substr($1, 1, length($1) - 1)
	}
	callee = $2 == "call" ? loaded[substr($3, 2)] : ""
	target = $2 == "call" ? "%rax" : $NF
	sub(/.*,/, "", target)
	delete loaded[target]
}
