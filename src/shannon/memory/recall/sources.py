"""The kinds of item that are searched besides notes."""

from shannon.memory.recall.items import Source


def further_sources() -> list[Source]:
    return []
