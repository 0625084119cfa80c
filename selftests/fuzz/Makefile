# SPDX-License-Identifier: GPL-2.0
# libFuzzer targets, which run on the host and need clang. ./run starts one.

TARGETS := $(patsubst %.c,%_fuzz,$(wildcard *.c))

all: $(TARGETS)

include ../unit/host.mk

# Only the driver's branches guide the search; tracing the rest would slow it down.
$(ENGINE) $(SEQUENCES) $(QUANTITIES): private CFLAGS += -fsanitize=fuzzer-no-link

$(TARGETS): %_fuzz: obj/%.o $(LIBRARY)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

clean:
	$(RM) -r $(TARGETS) obj

.PHONY: all clean
