# SPDX-License-Identifier: GPL-2.0
# KSFT_DIR holds kselftest.h: tools/testing/selftests of a kernel tree.

KSFT_DIR ?= /lib/modules/$(shell uname -r)/source/tools/testing/selftests

SUBJECTS := cq errors mixed operations ordering retry sizes states ud
SUBJECTS += addresses connections cq_resize limits mtu multicast placement too_big
SUBJECTS += reuse srq uc windows
PAGED := odp odp_advice odp_faults odp_limits odp_races
SUBJECTS += $(PAGED)
# These run without privilege, beside a bystander.
CULPRITS := charging foreign in_use responses scribble
SUBJECTS += $(CULPRITS) long_queues no_memory
HELPERS := bystander.o harness.o paged.o pair.o raw.o raw_traffic.o
PROGS := $(SUBJECTS:=_test)

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
CPPFLAGS += -D_GNU_SOURCE -isystem $(KSFT_DIR)
LDLIBS += -libverbs
include flush.mk

all: $(PROGS)

connections_test: LDLIBS += -lrdmacm
$(CULPRITS:=_test): bystander.o raw.o
$(PAGED:=_test): paged.o
$(PAGED:=_test) no_memory_test states_test: LDLIBS += -pthread
scribble_test: raw_traffic.o
no_memory_test: paged.o raw.o

$(PROGS): %_test: %.o harness.o pair.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(SUBJECTS:=.o) $(HELPERS): $(wildcard *.h)

clean:
	$(RM) $(PROGS) *.o

.PHONY: all clean
