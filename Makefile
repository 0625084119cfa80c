# SPDX-License-Identifier: GPL-2.0
# `make help` lists the targets; Documentation/lab.md explains the lab's.

KDIR ?= /lib/modules/$(shell uname -r)/build

LAB_TARGETS := demo test test-all test-long test-arm64 test-install stress coverage check \
	check-clang bench shell run

modules:
	@test -f $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install them, set KDIR, or use 'make demo', which needs none." >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

weirctl:
	$(MAKE) -C scripts/weirctl

# Not the lab's: this loads modules here and on the other host.
bench-hosts: modules
	$(MAKE) -C $(KDIR) M=$(CURDIR)/scripts/bench/floor modules
	@scripts/bench/on-hosts

clean:
	if test -f $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	if test -f $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR)/scripts/bench/floor clean; fi
	$(MAKE) -C scripts/bench/mr clean
	$(MAKE) -C scripts/weirctl clean
	for dir in $(dir $(wildcard selftests/*/Makefile)); do \
		$(MAKE) -C $$dir clean KDIR=$(KDIR) || exit; done

# Make exports the options on its command line. CMD is shell, so it must get
# there with its dollar signs unexpanded.
unexport CMD
run: export LAB_CMD := $(value CMD)

$(LAB_TARGETS):
	@scripts/lab/lab $@

# Only what is typed counts: an environment may well have a NAME or a TIME.
TYPED = $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),$(name)))

scenario:
	@scripts/lab/lab $@ $(foreach name,$(sort $(TYPED)),'$(name)=$(subst ','\'',$(value $(name)))')

help:
	@echo 'make [KDIR=dir]    build the modules for the running kernel, or for KDIR'
	@echo 'make weirctl       build the admin tool, scripts/weirctl/weirctl; needs libmnl'
	@echo 'make clean         remove what those built'
	@echo 'make bench-hosts REMOTE="ssh root@HOST" HERE=netdev/address THERE=netdev/address'
	@echo '                   the benchmark between this host and another; loads modules on both'
	@scripts/lab/lab help

.PHONY: modules weirctl bench-hosts clean scenario help $(LAB_TARGETS)
