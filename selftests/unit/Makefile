# SPDX-License-Identifier: GPL-2.0
# The modules' pure files, built for the host. KSFT_DIR holds kselftest.h.

DRIVER := ../../drivers/infiniband/sw/weir
PORT := ../../drivers/net/swdcb
TESTS := $(patsubst %.c,%_test,$(filter-out host.c sim.c,$(wildcard *.c)))

CFLAGS += -O1 -g -Wall -Werror -D_GNU_SOURCE -I. -I../../include -I$(DRIVER) -I$(PORT) \
	  -isystem $(KSFT_DIR) -fsanitize=address,undefined -fno-sanitize-recover=all

all: $(TESTS)

.SECONDEXPANSION:
PURE = $(DRIVER)/proto $(DRIVER)/cc
swdcb_test: PURE = $(PORT)/logic
paths_test: sim.c sim.h

%_test: %.c host.c host.h $$(wildcard $$(addsuffix /*.[ch],$$(PURE)))
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -lm

clean:
	$(RM) $(TESTS)

.PHONY: all clean
