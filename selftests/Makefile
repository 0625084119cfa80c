# SPDX-License-Identifier: GPL-2.0
# On a machine that you can afford to crash, after `make` at the top:
#	make -C selftests run_tests KSFT_DIR=<linux>/tools/testing/selftests

KDIR ?= /lib/modules/$(shell uname -r)/build
KSFT_DIR ?= /lib/modules/$(shell uname -r)/source/tools/testing/selftests
override KSFT_DIR := $(abspath $(KSFT_DIR))
export KSFT_DIR

ifeq ($(wildcard $(KSFT_DIR)/lib.mk),)
$(error No lib.mk in $(KSFT_DIR): set KSFT_DIR to a kernel source's tools/testing/selftests)
endif

OUTPUT ?= $(CURDIR)
TEST_PROGS := $(filter-out lib/%,$(wildcard */*.sh))
TEST_FILES := $(patsubst %/,%,$(wildcard */))

include $(KSFT_DIR)/lib.mk

# The runner would look for "settings" below KSFT_DIR.
export kselftest_override_timeout := $(shell sed -n 's/^timeout=//p' settings)

all: programs

programs:
	$(MAKE) -C programs/verbs KSFT_DIR=$(KSFT_DIR)
	$(MAKE) -C programs/pktgen KSFT_DIR=$(KSFT_DIR)
	$(MAKE) -C programs/netlink KSFT_DIR=$(KSFT_DIR)
	$(MAKE) -C programs/pfc
	$(MAKE) -C programs/flows
	$(MAKE) -C programs/load
	$(MAKE) -C programs/mpi
	$(MAKE) -C programs/alloc_sites
	$(MAKE) -C ../scripts/weirctl
	$(MAKE) -C $(KDIR) M=$(CURDIR)/programs/kmod modules

.PHONY: programs
