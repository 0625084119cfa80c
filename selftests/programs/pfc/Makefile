# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra

all: stream

clean:
	$(RM) stream

.PHONY: all clean
