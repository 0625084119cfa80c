# SPDX-License-Identifier: GPL-2.0

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes \
	    -Wno-unused-parameter -Wno-missing-field-initializers

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system

VERSION := $(file < ../../VERSION)

MNL_CFLAGS = $(shell $(PKG_CONFIG) --cflags libmnl)
MNL_LIBS = $(shell $(PKG_CONFIG) --libs libmnl)
OBJECTS := $(patsubst %.c,%.o,$(wildcard *.c */*.c))

weirctl: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MNL_LIBS)

%.o: %.c $(wildcard *.h */*.h ../../include/uapi/*.h) | libmnl
	$(CC) -D_GNU_SOURCE -I. -I../../include $(MNL_CFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -c -o $@ $<

main.o: override CPPFLAGS += -DWEIR_VERSION='"$(VERSION)"'
main.o: ../../VERSION

libmnl:
	@$(PKG_CONFIG) --exists libmnl || { \
		echo "weirctl needs libmnl and pkg-config: on Debian, libmnl-dev and pkgconf." >&2; \
		exit 1; }

# systemd needs a program's path quoted if the path has a space.
PROGRAM = $(if $(word 2,$(SBINDIR)),"$(SBINDIR)/weirctl",$(SBINDIR)/weirctl)

# fill_in FILE DIRECTORY: installs FILE, with the version and weirctl's path filled in.
fill_in = sed -e 's|@VERSION@|$(VERSION)|' -e 's|/usr/sbin/weirctl|$(PROGRAM)|g' $(1) | \
	install -D -m 644 /dev/stdin "$(DESTDIR)$(2)/$(1)"

install: weirctl weirctl.8 completion.bash weir.service
	install -D weirctl "$(DESTDIR)$(SBINDIR)/weirctl"
	install -D -m 644 completion.bash "$(DESTDIR)$(COMPLETIONDIR)/weirctl"
	$(call fill_in,weirctl.8,$(MANDIR)/man8)
	$(call fill_in,weir.service,$(UNITDIR))
	mkdir -p -m 755 "$(DESTDIR)/etc/weir"

# Directories are removed only if they are empty, so /etc/weir/weir.conf stays.
uninstall:
	$(if $(DESTDIR),,test ! -f "$(UNITDIR)/weir.service" || systemctl -q disable weir.service || true)
	$(RM) "$(DESTDIR)$(SBINDIR)/weirctl" "$(DESTDIR)$(COMPLETIONDIR)/weirctl" \
		"$(DESTDIR)$(MANDIR)/man8/weirctl.8" "$(DESTDIR)$(UNITDIR)/weir.service"
	@for path in /etc/weir "$(MANDIR)/man8" "$(COMPLETIONDIR)" "$(UNITDIR)" \
		"$(PREFIX)/share/bash-completion" "$(PREFIX)/lib/systemd"; do \
		rmdir "$(DESTDIR)$$path" 2>/dev/null || true; done

clean:
	$(RM) weirctl $(OBJECTS)

.PHONY: libmnl install uninstall clean
