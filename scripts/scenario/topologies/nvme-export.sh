#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Exports a null_blk disk from this host over NVMe-oF.

set -e
nqn=nqn.2014-08.org.example:scenario
modprobe -a null_blk nvmet-rdma
cd /sys/kernel/config/nvmet

mkdir subsystems/$nqn subsystems/$nqn/namespaces/1 ports/1
echo 1 >subsystems/$nqn/attr_allow_any_host
echo /dev/nullb0 >subsystems/$nqn/namespaces/1/device_path
echo 1 >subsystems/$nqn/namespaces/1/enable
echo rdma >ports/1/addr_trtype
echo ipv4 >ports/1/addr_adrfam
echo "$ADDRESS" >ports/1/addr_traddr
echo 4420 >ports/1/addr_trsvcid
ln -s "$PWD/subsystems/$nqn" ports/1/subsystems/
