# SPDX-License-Identifier: GPL-2.0
# Without an MPI there is nothing to build, and mpi.sh skips.

MPICC ?= mpicc
CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra

all: $(if $(shell command -v $(MPICC)),allreduce)

allreduce: allreduce.c
	$(MPICC) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	$(RM) allreduce

.PHONY: all clean
