"""The library's analyses for one set of settings, through the cache."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

import portdep
from portdep.prices.window import between

from .cache import Cache


@dataclass(frozen=True)
class Study:
    """What a panel may ask for. Each result is cached by the settings that it depends on, and no others."""

    data: pd.DataFrame
    settings: Mapping[str, str]
    cache: Cache

    def _key(self, *parts: object) -> tuple[object, ...]:
        return self.settings["start"], self.settings["end"], *parts

    def returns(self) -> pd.DataFrame:
        """The returns between the chosen dates."""
        return between(self.data, self.settings["start"], self.settings["end"])

    def codependence(self) -> portdep.Codependence:
        """The matrix of the chosen measure."""
        measure = self.settings["measure"]
        return self.cache.get(self._key("matrix", measure), lambda: portdep.codependence(self.returns(), measure))

    def tree(self) -> portdep.Tree:
        """The tree, with the chosen cut."""
        linkage, k = self.settings["linkage"], self.settings["k"]
        key = self._key("tree", self.settings["measure"], linkage)
        tree = self.cache.get(key, lambda: portdep.cluster(self.codependence(), linkage))
        return tree.cut(int(k)) if k.isdecimal() else tree

    def stability(self) -> portdep.Stability:
        """The comparison of denoisers."""
        return self.cache.get(self._key("stability"), lambda: portdep.stability(self.returns()))
