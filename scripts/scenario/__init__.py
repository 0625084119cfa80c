# SPDX-License-Identifier: GPL-2.0
"""`make scenario`, in three stages.

The plan is made on the host, with the standard library alone. topology.py reads the user's
file, statements.py builds a Network for each run, and job.py writes that run's job.

Each run has a guest of its own, in which guest/ builds the fabric and plays the job.

The report is made in the lab's root, which has numpy and matplotlib. results.py reads what a
guest measured, and report.py writes the user's files.
"""
