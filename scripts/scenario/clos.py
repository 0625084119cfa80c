# SPDX-License-Identifier: GPL-2.0
"""The statements that add a whole leaf-spine or fat tree."""

import itertools

from . import fabric, settings, values
from .mistake import Mistake
from .network import Network
from .settings import Settings, Table, need, number

PREFIX: Table = {"prefix": (values.FileName(), None)}


class Builder:
    """Names each tier's nodes from 1 on, and joins them."""

    def __init__(self, net: Network, shape: Table, words: list[str], where: str) -> None:
        self.net, self.where = net, where
        self.chosen = net.choose({**shape, **PREFIX, **settings.PORT}, words, where)
        self.prefix = self.chosen["prefix"].text if "prefix" in self.chosen else ""
        self.between_switches: Settings = self.chosen | {
            "rate": self.chosen.get("uplink", self.chosen["rate"])
        }
        net.is_clos = True

    def count(self, name: str, otherwise: int = 0) -> int:
        return number(self.chosen, name, otherwise) or need(self.chosen, name, self.where).number

    def name(self, tier: str, index: int) -> str:
        return fabric.valid_name(f"{self.prefix}{tier}{index + 1}", self.where)

    def add_tier(self, tier: str, count: int) -> list[str]:
        names = [self.name(tier, i) for i in range(count)]
        for name in names:
            fabric.new_switch(self.net, name, self.where)
        return names

    def add_hosts(self, leaves: list[str], each: int) -> None:
        for i in range(len(leaves) * each):
            fabric.new_host(self.net, self.name("h", i), leaves[i // each], self.chosen, self.where)

    def join_all(self, lower: list[str], upper: list[str]) -> None:
        for a, b in itertools.product(lower, upper):
            fabric.new_link(self.net, a, b, self.between_switches, self.where)


def add_leaf_spine(net: Network, words: list[str], where: str) -> None:
    build = Builder(net, settings.LEAF_SPINE, words, where)
    nr_leaves, nr_spines, each = map(build.count, ("leaves", "spines", "hosts-per-leaf"))
    hosts = nr_leaves * each
    fabric.need_room(net, where, hosts, nr_leaves + nr_spines, hosts + nr_leaves * nr_spines)

    leaves, spines = build.add_tier("leaf", nr_leaves), build.add_tier("spine", nr_spines)
    build.add_hosts(leaves, each)
    build.join_all(leaves, spines)


def split(names: list[str], parts: int) -> list[list[str]]:
    length = len(names) // parts
    return [names[i * length : (i + 1) * length] for i in range(parts)]


def add_fat_tree(net: Network, words: list[str], where: str) -> None:
    """Each pod is a leaf-spine, and the n-th spine of every pod joins the n-th group of cores."""
    build = Builder(net, settings.FAT_TREE, words, where)
    k = number(build.chosen, "k", 0)
    if k % 2:
        raise Mistake(build.chosen["k"].where, f"k is {k}; it must be even")
    pods, nr_cores = build.count("pods", k), build.count("cores", k * k // 4)
    wide, high, each = (build.count(n, k // 2) for n in ("leaves", "spines", "hosts-per-leaf"))
    if nr_cores % high:
        raise Mistake(where, f"{nr_cores} cores cannot be divided among a pod's {high} spines")
    hosts = pods * wide * each
    links = hosts + pods * (wide * high + nr_cores)
    fabric.need_room(net, where, hosts, pods * (wide + high) + nr_cores, links)

    leaves, spines = build.add_tier("leaf", pods * wide), build.add_tier("spine", pods * high)
    cores = build.add_tier("core", nr_cores)
    build.add_hosts(leaves, each)
    for pod_leaves, pod_spines in zip(split(leaves, pods), split(spines, pods), strict=True):
        build.join_all(pod_leaves, pod_spines)
        for spine, group in zip(pod_spines, split(cores, high), strict=True):
            build.join_all([spine], group)
