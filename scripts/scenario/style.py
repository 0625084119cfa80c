# SPDX-License-Identifier: GPL-2.0
"""The look that both plots share."""

# Okabe and Ito's palette, which colour-blind readers can tell apart
BLUE, ORANGE, GREEN, RED, SKY, PINK = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#56b4e9",
    "#cc79a7",
)
COLOURS = [BLUE, ORANGE, GREEN, RED, SKY, PINK, "#8c7a00", "k"]

DPI = 110
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "axes.axisbelow": True,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "text.parse_math": False,
}
