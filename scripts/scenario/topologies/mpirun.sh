#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs a rank of this program on every host. Documentation/mpi.md explains the options.

exec mpirun --allow-run-as-root --bind-to none --host "$HOSTS" --mca plm_rsh_agent on \
	--prtemca prtereachable weighted \
	--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self \
	-x UCX_TLS=rc_verbs,ud_verbs,self "$@"
