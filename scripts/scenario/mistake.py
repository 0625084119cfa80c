# SPDX-License-Identifier: GPL-2.0
"""Errors in what the user wrote, and reading the files that they are in."""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

COMMAND_LINE = "the command line"
MOST_NAMES_LISTED = 48


class Mistake(Exception):
    """An error in the user's input. The message begins with the error's location."""

    def __init__(self, where: str, what: str) -> None:
        super().__init__(f"{where}: {what}")


@dataclass
class Line:
    words: list[str]  # without the comment
    where: str
    text: str = ""  # as it was typed


def unknown(where: str, kind: str, word: str, known: Iterable[str]) -> Mistake:
    names = list(known)
    if close := difflib.get_close_matches(word.lower(), names, 1, 0.7):
        hint = f"; did you mean {close[0]!r}?"
    else:
        hint = f"; there are: {', '.join(names)}" if 0 < len(names) <= MOST_NAMES_LISTED else ""
    return Mistake(where, f"there is no {kind} {word!r}{hint}")


def read_lines(path: Path, label: str, where: str) -> Iterator[Line]:
    """The lines that have words. Messages call the file `label`; `where` is what names it.

    They come one by one, so that a trace of millions of flows is refused at its first line.
    """
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for n, line in enumerate(file, 1):
                if "\0" in line:
                    raise Mistake(f"{label}:{n}", "this is not UTF-8 text; is it UTF-16?")
                if words := line.partition("#")[0].split():
                    yield Line(words, f"{label}:{n}", line)
    except OSError as error:
        raise Mistake(where, f"cannot read {label}: {error.strerror}") from None
