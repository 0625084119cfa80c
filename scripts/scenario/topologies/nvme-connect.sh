#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# nvme-connect.sh HOST: connects this host to the disk of nvme-export.sh, as /dev/nvme0n1.

set -e
modprobe nvme-rdma
nvme connect --transport rdma --nqn nqn.2014-08.org.example:scenario \
	--host-traddr "$ADDRESS" --traddr "$(on "$1" printenv ADDRESS)" --trsvcid 4420
timeout 10 sh -c 'until [ -b /dev/nvme0n1 ]; do sleep 0.01; done'
