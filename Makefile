# SPDX-License-Identifier: GPL-2.0
# `make help` lists the targets; Documentation/lab.md explains the lab's.

KDIR ?= /lib/modules/$(shell uname -r)/build

MODULES := drivers/infiniband/sw/weir/rdma_weir.ko drivers/net/swdcb/swdcb.ko
# Kbuild leaves swdcb out for such a kernel.
NOT_BUILT = $(if $(shell grep -s 'CONFIG_DCB is not set' $(KDIR)/.config),%/swdcb.ko)

# The name of KDIR's kernel. Its path still tells, once the headers are gone.
KRELEASE = $(or $(shell cut -s -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null), \
	$(patsubst /lib/modules/%/build,%,$(filter /lib/modules/%/build,$(KDIR))), \
	$(error No kernel headers in $(KDIR)))
MODULE_DIR = $(DESTDIR)/lib/modules/$(KRELEASE)/updates
# Whoever installs a staged tree runs depmod then.
DEPMOD = $(if $(DESTDIR),,PATH="$$PATH:/sbin" depmod $(KRELEASE))

# Kbuild cannot work in such a directory, and its clean would go to another.
PATH_HAS_SPACE := $(word 2,$(CURDIR))

LAB_TARGETS := demo test test-all test-long test-arm64 test-install stress coverage check \
	check-clang bench shell run

modules:
	$(if $(PATH_HAS_SPACE),$(error Kbuild cannot build in a path with a space: move "$(CURDIR)"))
	@test -f $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install them, set KDIR, or use 'make demo', which needs none." >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

weirctl:
	$(MAKE) -C scripts/weirctl

# A kernel's headers are enough for the modules, so weirctl is not insisted on.
install: install-modules
	@if $(MAKE) -s -C scripts/weirctl libmnl 2>/dev/null; then \
		$(MAKE) -C scripts/weirctl install; \
	else \
		echo "The modules are installed. weirctl is not: it needs libmnl and pkg-config" \
			"(on Debian, libmnl-dev and pkgconf), then 'make install-weirctl'." >&2; \
	fi

uninstall: uninstall-modules uninstall-weirctl

# Not kbuild's modules_install: with a distribution's headers it looks for a
# signing key that is not there, and may skip depmod.
install-modules: modules
	install -D -m 644 -t "$(MODULE_DIR)" $(filter-out $(NOT_BUILT),$(MODULES))
	$(if $(NOT_BUILT),,scripts/package/modprobe-rule install)
	$(DEPMOD)

uninstall-modules:
	$(RM) $(foreach module,$(notdir $(MODULES)),"$(MODULE_DIR)/$(module)")
	@rmdir "$(MODULE_DIR)" 2>/dev/null || true
	scripts/package/modprobe-rule uninstall
	$(if $(wildcard /lib/modules/$(KRELEASE)),$(DEPMOD))

install-dkms uninstall-dkms:
	scripts/package/dkms $(@:-dkms=)

install-weirctl uninstall-weirctl:
	$(MAKE) -C scripts/weirctl $(@:-weirctl=)

deb:
	@scripts/package/mkdeb debs

# Not the lab's: this loads modules here and on the other host.
bench-hosts: modules
	$(MAKE) -C $(KDIR) M=$(CURDIR)/scripts/bench/floor modules
	@scripts/bench/on-hosts

clean:
ifeq ($(PATH_HAS_SPACE),)
	if test -f $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	if test -f $(KDIR)/Makefile; then $(MAKE) -C $(KDIR) M=$(CURDIR)/scripts/bench/floor clean; fi
endif
	$(RM) -r debs
	$(MAKE) -C scripts/bench/mr clean
	$(MAKE) -C scripts/weirctl clean
	for dir in $(dir $(wildcard selftests/*/Makefile selftests/programs/*/Makefile)); do \
		$(MAKE) -C $$dir clean KDIR=$(KDIR) || exit; done

# Make exports the options on its command line. CMD is shell, so it must get
# there with its dollar signs unexpanded.
unexport CMD
run: export LAB_CMD := $(value CMD)

$(LAB_TARGETS):
	@scripts/lab/lab $@

# Only what is typed counts: an environment may well have a NAME or a TIME.
TYPED = $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),$(name)))

scenario scenario-shell:
	@scripts/lab/lab $@ $(foreach name,$(sort $(TYPED)),'$(name)=$(subst ','\'',$(value $(name)))')

help:
	@echo 'make [KDIR=dir]    build the modules for the running kernel, or for KDIR'
	@echo 'make weirctl       build the admin tool, scripts/weirctl/weirctl; needs libmnl'
	@echo 'make clean         remove what those built'
	@echo 'make install, make uninstall [KDIR=dir] [PREFIX=/usr/local] [DESTDIR=dir]'
	@echo '                   the modules and weirctl; add -modules or -weirctl for one part'
	@echo 'make install-dkms, make uninstall-dkms'
	@echo '                   the modules, through DKMS, for every kernel'
	@echo 'make deb           build the Debian packages weir-dkms and weirctl, in debs/'
	@echo 'make bench-hosts REMOTE="ssh root@HOST" HERE=netdev/address THERE=netdev/address'
	@echo '                   the benchmark between this host and another; loads modules on both'
	@scripts/lab/lab help

.PHONY: modules weirctl bench-hosts clean scenario scenario-shell help $(LAB_TARGETS)
.PHONY: deb $(foreach verb,install uninstall,$(verb) $(verb)-modules $(verb)-weirctl $(verb)-dkms)
