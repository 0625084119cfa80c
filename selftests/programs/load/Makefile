# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra
CPPFLAGS += -D_GNU_SOURCE

all: disk verbs

disk: LDLIBS += -pthread
verbs: LDLIBS += -libverbs
disk verbs: load.o
disk.o verbs.o load.o: load.h

disk verbs: %: %.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

clean:
	$(RM) disk verbs *.o

.PHONY: all clean
