# SPDX-License-Identifier: GPL-2.0
"""The C names that a uapi header defines, and those that a spec says it should.

Both are given as a dictionary from a constant's name to its enum's tag and its
value. A macro has None for its tag.
"""

import re


def evaluate(text, known):
    """The headers use only strings, numbers and the form (NAME - 1)."""
    if text.startswith('"'):
        return text.strip('"')
    if match := re.fullmatch(r"\((\w+) - 1\)", text):
        return known[match[1]][1] - 1
    return int(text, 0)


def names_in_header(path):
    text = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
    names = {}
    for tag, body in re.findall(r"enum\s*(\w*)\s*{(.*?)}", text, flags=re.DOTALL):
        value = -1
        for name, given in re.findall(r"(\w+)\s*(?:=([^,]+))?", body):
            value = evaluate(given.strip(), names) if given else value + 1
            names[name] = (tag or None, value)
    for name, given in re.findall(r"^#define[ \t]+(\w+)[ \t]+(\S.*)", text, flags=re.MULTILINE):
        names[name] = (None, evaluate(given.strip(), names))
    return names


def enums(spec):
    return [item for item in spec.consts.values() if item["type"] != "const"]


def names_in_spec(spec):
    names = {}

    def add(name, tag, value):
        names[name.replace("-", "_").upper()] = (tag and tag.replace("-", "_"), value)

    def add_numbered(prefix, tag, items):
        add(prefix + "unspec", tag, 0)
        for item in items:
            add(prefix + item.name, tag, item.value)

    add(spec["c-family-name"], None, spec.name)
    add(spec["c-version-name"], None, spec["version"])
    for group in spec.mcast_groups.values():
        add(group["c-define-name"], None, group.name)

    for const in spec["definitions"]:
        if const["type"] == "const":
            add(f"{spec.name}-{const['name']}", None, const["value"])

    for enum in enums(spec):
        stem = f"{spec.name}-{enum.name}"
        for entry in enum.entries.values():
            add(f"{stem}-{entry.name}", enum.get("enum-name", stem), entry.user_value())

    for attrs in spec.attr_sets.values():
        prefix, tag = attrs.yaml["name-prefix"], attrs.yaml["enum-name"]
        add_numbered(prefix, tag, attrs.attrs.values())
        add(f"__{prefix}max", tag, max(attrs.attrs_by_val) + 1)
        add(f"{prefix}max", None, max(attrs.attrs_by_val))

    add_numbered(f"{spec.name}-cmd-", spec["operations"]["enum-name"], spec.msgs.values())
    return names
