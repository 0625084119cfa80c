# SPDX-License-Identifier: GPL-2.0
# Driver code for the host, under the sanitizers. An includer's programs link
# with $(LIBRARY), and take from it what they use.

DRIVER := ../../drivers/infiniband/sw/weir
PORT := ../../drivers/net/swdcb
UNIT := ../unit

ifeq ($(origin CC),default)
CC := clang
endif

CFLAGS += -O1 -g1 -Wall -Werror -D_GNU_SOURCE -I$(UNIT) -I../../include -I$(DRIVER) -I$(PORT) \
	  -fsanitize=address,undefined -fno-sanitize-recover=all
LDLIBS += -lm

objects = $(patsubst %.c,obj/%.o,$(subst ../,,$(1)))

ENGINE := $(call objects,$(patsubst %,$(DRIVER)/engine/%.c, \
	  acks backlog congestion hold input replies requester responder train))
RIG := $(call objects,$(wildcard $(UNIT)/rig/*.c))
SEQUENCES := $(call objects,$(wildcard $(DRIVER)/proto/*.c))
QUANTITIES := $(call objects,$(wildcard $(DRIVER)/cc/*.c $(PORT)/logic/*.c))
LIBRARY := obj/host.a

# Sequence numbers are meant to wrap. No rate, time or size is.
ifneq ($(findstring clang,$(CC)),)
NO_WRAP := -fsanitize=unsigned-integer-overflow,implicit-integer-truncation \
	   -fno-sanitize-recover=all
endif
$(QUANTITIES): private EXTRA = $(NO_WRAP)

# The engine names these, and rig/below.h has what it needs of them.
STUBS := $(addprefix obj/stubs/,linux/hrtimer.h linux/slab.h linux/workqueue.h linux/xarray.h \
	 trace/define_trace.h)
CFLAGS += -Iobj/stubs
$(ENGINE): private EXTRA = -include rig/below.h

$(STUBS):
	@mkdir -p $(@D)
	touch $@

$(LIBRARY): $(ENGINE) $(RIG) $(SEQUENCES) $(QUANTITIES) $(call objects,$(UNIT)/host.c)
	$(RM) $@
	$(AR) rcs $@ $^

vpath %.c .. ../..

obj/%.o: %.c Makefile $(UNIT)/host.mk | $(STUBS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(EXTRA) -MMD -MP -c -o $@ $<

-include $(shell find obj -name '*.d' 2>/dev/null)
