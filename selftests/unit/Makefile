# SPDX-License-Identifier: GPL-2.0
# The tests that run on the host. KSFT_DIR holds kselftest.h.

HELPERS := events.c host.c seeded.c sim.c
TESTS := $(patsubst %.c,%_test,$(filter-out $(HELPERS),$(wildcard *.c))) rc_test

all: $(TESTS) obj/units.so

include host.mk

CFLAGS += -isystem $(KSFT_DIR)

paths_test: obj/sim.o obj/events.o
rc_test: $(call objects,$(wildcard rc/*.c)) obj/events.o obj/seeded.o
$(filter %_properties_test,$(TESTS)): obj/seeded.o
pfc_properties_test progress_properties_test: obj/events.o
# These have the driver's inline arithmetic in them.
obj/%_properties.o: private EXTRA = $(NO_WRAP)
$(filter-out rc_test,$(TESTS)): %_test: obj/%.o

$(TESTS): $(LIBRARY)
	$(CC) $(CFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY) $(LDLIBS)

# Python loads this, and cannot load the sanitizers.
WEIRCTL := ../../scripts/weirctl
obj/units.so: $(addprefix $(WEIRCTL)/,units.c units.h weirctl.h) Makefile
	@mkdir -p $(@D)
	$(CC) -O1 -D_GNU_SOURCE -shared -fPIC -o $@ $<

clean:
	$(RM) -r $(TESTS) obj

.PHONY: all clean
