# SPDX-License-Identifier: GPL-2.0
"""Names each link in the given Markdown files whose file or heading is not there."""

import re
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def main() -> int:
    broken = [
        f"{page}: nothing at {link}"
        for page in map(Path, sys.argv[1:])
        for link in re.findall(r"\]\(([^):]+)\)", prose(page))
        if not leads_somewhere(page, link)
    ]
    for line in broken:
        print(line)
    return bool(broken)


sys.exit(main())
