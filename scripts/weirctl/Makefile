# SPDX-License-Identifier: GPL-2.0

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes \
	    -Wno-unused-parameter -Wno-missing-field-initializers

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

clean:
	$(RM) weirctl $(OBJECTS)

.PHONY: libmnl clean
