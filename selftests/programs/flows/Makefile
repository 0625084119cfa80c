# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra
CPPFLAGS += -D_GNU_SOURCE
LDLIBS += -libverbs -lmnl

OBJECTS := flows.o args.o flow.o transfer.o host.o netns.o counters.o devices.o report.o

all: flows

flows: $(OBJECTS)

$(OBJECTS): $(wildcard *.h)

clean:
	$(RM) flows $(OBJECTS)

.PHONY: all clean
