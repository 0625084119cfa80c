# SPDX-License-Identifier: GPL-2.0

# `make clean` reads no configuration.
ifdef CONFIG_MODULES
include $(src)/scripts/Kbuild.needs
endif

obj-m += drivers/infiniband/sw/weir/
ifneq ($(CONFIG_MODULES)-$(CONFIG_DCB),y-)
obj-m += drivers/net/swdcb/
endif
