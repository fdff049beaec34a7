"""Building the views that some rules need, each from its parent."""

from collections.abc import Callable, Iterable
from typing import Any

from wireproof.rules.registry import VIEWS
from wireproof.rules.views import Traffic


class ViewTree:
    def __init__(self, kinds: Iterable[type]) -> None:
        needed = set(kinds)
        for declared in reversed(VIEWS.values()):  # a parent is always declared before its children
            if declared.kind in needed and declared.parent:
                needed.add(declared.parent)
        self.kinds: list[type] = [Traffic]
        self._builders: list[tuple[int, Callable[[Any], object]]] = []  # with the position of the parent
        for declared in VIEWS.values():
            if declared.kind in needed and declared.build and declared.parent in self.kinds:
                self._builders.append((self.kinds.index(declared.parent), declared.build))
                self.kinds.append(declared.kind)

    def views_of(self, traffic: Traffic) -> list[object]:
        """The view of each of `kinds`, or None in its place if this exchange does not offer it."""
        views: list[object] = [traffic]
        for position, build in self._builders:
            parent = views[position]
            views.append(None if parent is None else build(parent))
        return views
