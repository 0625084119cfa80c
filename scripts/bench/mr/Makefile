# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra
LDLIBS += -libverbs

all: register

clean:
	$(RM) register

.PHONY: all clean
