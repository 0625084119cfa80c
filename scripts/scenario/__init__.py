# SPDX-License-Identifier: GPL-2.0
"""The host's part of `make scenario`.

topology.py reads a topology file into a Network for each run, and job.py turns those into a
shell script for the guest. Afterwards results.py reads the guest's samples, and tables.py and
plot.py write the report.
"""
