# SPDX-License-Identifier: GPL-2.0
# KSFT_DIR holds kselftest.h: tools/testing/selftests of a kernel tree.

KSFT_DIR ?= /lib/modules/$(shell uname -r)/source/tools/testing/selftests

OBJECTS := $(patsubst %.c,%.o,$(wildcard *.c)) harness.o pair.o log.o
vpath %.c ../verbs ../pktgen

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
CPPFLAGS += -D_GNU_SOURCE -I../verbs -I../pktgen -I../../../include -isystem $(KSFT_DIR)
LDLIBS += -libverbs -lmnl

netlink_test: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(OBJECTS): $(wildcard *.h ../verbs/*.h ../../../include/uapi/*.h) ../pktgen/log.h

clean:
	$(RM) netlink_test *.o

.PHONY: clean
