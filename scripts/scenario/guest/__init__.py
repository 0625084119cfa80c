# SPDX-License-Identifier: GPL-2.0
"""The guest's stage of a scenario. It reads the job from /out, and leaves its results there."""
