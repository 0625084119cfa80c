# SPDX-License-Identifier: GPL-2.0
# For flush.h

VERBS_H := $(CC) -E -include infiniband/verbs.h - </dev/null
CAN_FLUSH := $(if $(shell $(VERBS_H) | grep ibv_wr_flush),1,0)
CPPFLAGS += -DCAN_FLUSH=$(CAN_FLUSH)
