# SPDX-License-Identifier: GPL-2.0
# Lists where the modules allocate, for no_memory.sh. An emulated guest would take minutes.

MODULES := $(wildcard $(addprefix ../../../drivers/, \
		infiniband/sw/weir/rdma_weir.ko net/swdcb/swdcb.ko))

list: alloc_sites.awk $(MODULES)
	for module in $(MODULES:.ko=); do \
		(objects=$$(cat $$module.mod) && cd ../../.. && objdump -t $$objects) && \
		objdump -tdr --no-show-raw-insn $$module.ko 2>/dev/null; \
	done | awk -f alloc_sites.awk >$@.tmp
	mv $@.tmp $@

clean:
	$(RM) list list.tmp

.PHONY: clean
