# SPDX-License-Identifier: GPL-2.0
"""Numbers with units, as weirctl spells them. A reader's ValueError says what it accepts."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

Reader = Callable[[str], int]

NUMBER = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?)(.*)")
FRACTION = re.compile(r"([0-9]{1,9})/([1-9][0-9]{0,8})")
MILLION = 1000_000

# In kb/s, microseconds, bytes and millionths
RATES = {
    prefix + unit: 1000**power for power, prefix in enumerate("kmg") for unit in ("bit", "b/s", "")
}
TIMES = {"us": 1, "ms": 1000, "s": 1000_000}
SIZES = {"": 1, "b": 1} | {
    prefix + unit: 1024**power for power, prefix in enumerate("km", 1) for unit in ("", "b", "ib")
}
SHARES = {"%": 10_000}


@dataclass(frozen=True)
class Quantity:
    kind: str
    units: Mapping[str, int]
    least: str
    most: str

    def convert(self, text: str) -> Fraction | None:
        if text == "0":
            return Fraction(0)
        match = NUMBER.fullmatch(text)
        # MB/s may mean bytes.
        if not match or match[2].lower() not in self.units or "B/" in text:
            return None
        return Fraction(match[1]) * self.units[match[2].lower()]

    def __call__(self, text: str) -> int:
        value, least, most = map(self.convert, (text, self.least, self.most))
        assert least is not None and most is not None
        if value is None or not least <= value <= most:
            raise ValueError(f"{self.kind} from {self.least} to {self.most}")
        if value.denominator != 1:
            raise ValueError(f"{self.kind} with fewer decimals")
        return int(value)


def rate(least: str, most: str) -> Reader:
    return Quantity("a rate", RATES, least, most)


def time(least: str, most: str) -> Reader:
    return Quantity("a time in us, ms or s", TIMES, least, most)


def milliseconds(least: str, most: str) -> Reader:
    return Quantity("a time in ms or s", {"ms": 1, "s": 1000}, least, most)


def size(least: str, most: str) -> Reader:
    return Quantity("a size", SIZES, least, most)


def share(least: str, most: str) -> Reader:
    return Quantity("a percentage", SHARES, least, most)


def count(least: int, most: int) -> Reader:
    return Quantity("a whole number", {"": 1}, str(least), str(most))


def multiple(least: str, most: str) -> Reader:
    """In millionths. As in weirctl, a fraction such as 1/128 is rounded."""
    decimal = Quantity("a number or a fraction", {"": MILLION}, least, most)

    def read(text: str) -> int:
        if match := FRACTION.fullmatch(text):
            above, below = int(match[1]), int(match[2])
            whole, rest = divmod((above * MILLION + below // 2) // below, MILLION)
            text = f"{whole}.{rest:06}"
        return decimal(text)

    return read


def or_words(reader: Reader, *words: str) -> Reader:
    """Each word has the value 0, so only the text tells them apart."""

    def read(text: str) -> int:
        try:
            return 0 if text in words else reader(text)
        except ValueError as wanted:
            raise ValueError(f"{wanted}, or {' or '.join(words)}") from None

    return read


def one_of(*words: str) -> Reader:
    """The value is the word's index, so list "off" first to make it 0."""

    def read(text: str) -> int:
        if text not in words:
            raise ValueError(f"{', '.join(words[:-1])} or {words[-1]}")
        return words.index(text)

    return read
