# SPDX-License-Identifier: GPL-2.0
"""The host's part of `make scenario`: from a topology file to a job, and on to a report."""
