# SPDX-License-Identifier: GPL-2.0
# Driver code for the host, under the sanitizers. An includer's programs link
# with $(LIBRARY), and take from it what they use.

DRIVER := ../../drivers/infiniband/sw/weir
PORT := ../../drivers/net/swdcb
UNIT := ../unit

ifeq ($(origin CC),default)
CC := clang
endif

# mock/include comes first, so that its headers replace those of the kernel and of the
# driver's lower layers.
CFLAGS += -I$(UNIT)/mock/include -I$(UNIT) -I../../include -I$(DRIVER) -I$(PORT)
CFLAGS += -O1 -g1 -Wall -Werror -D_GNU_SOURCE \
	  -fsanitize=address,undefined -fno-sanitize-recover=all
LDLIBS += -lm

objects = $(patsubst %.c,obj/%.o,$(subst ../,,$(1)))

ENGINE := $(call objects,$(patsubst %,$(DRIVER)/engine/%.c, \
	  advice congestion fault_queue input ooo_queue payload \
	  $(addprefix requester/,complete requester send) \
	  $(addprefix responder/,digest execute receive reply responder)))
MOCK := $(call objects,$(wildcard $(UNIT)/mock/*.c))
SEQUENCES := $(call objects,$(wildcard $(DRIVER)/proto/*.c))
QUANTITIES := $(call objects,$(filter-out %/registry.c, \
	      $(wildcard $(DRIVER)/cc/*.c $(DRIVER)/cc/*/*.c $(PORT)/logic/*.c)))
LIBRARY := obj/host.a

# Sequence numbers are meant to wrap. No rate, time or size is.
ifneq ($(findstring clang,$(CC)),)
NO_WRAP := -fsanitize=unsigned-integer-overflow,implicit-integer-truncation \
	   -fno-sanitize-recover=all
endif
$(QUANTITIES): private EXTRA = $(NO_WRAP)

$(LIBRARY): $(ENGINE) $(MOCK) $(SEQUENCES) $(QUANTITIES) $(call objects,$(UNIT)/host.c)
	$(RM) $@
	$(AR) rcs $@ $^

vpath %.c .. ../..

obj/%.o: %.c Makefile $(UNIT)/host.mk
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(EXTRA) -MMD -MP -c -o $@ $<

-include $(shell find obj -name '*.d' 2>/dev/null)
