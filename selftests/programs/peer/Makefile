# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra -Wno-missing-field-initializers
LDLIBS += -lrdmacm -libverbs

all: exchange

clean:
	$(RM) exchange

.PHONY: all clean
