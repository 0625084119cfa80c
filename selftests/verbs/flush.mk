# SPDX-License-Identifier: GPL-2.0
# For flush.h

CAN_FLUSH := $(shell $(CC) -E -include infiniband/verbs.h - </dev/null | grep -cm 1 ibv_wr_flush)
CPPFLAGS += -DCAN_FLUSH=$(CAN_FLUSH)
