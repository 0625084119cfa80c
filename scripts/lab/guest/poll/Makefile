# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra

poll.so: poll.c
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

clean:
	$(RM) poll.so

.PHONY: clean
