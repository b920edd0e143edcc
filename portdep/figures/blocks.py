"""Mark the groups on a matrix: a block on the diagonal, a band and a name for each, and strips."""

from collections.abc import Hashable, Sequence
from html import escape
from itertools import pairwise
from math import ceil
from textwrap import wrap
from typing import NamedTuple

import numpy as np
import pandas as pd

from portdep._core.text import count
from portdep.clustering.partition import Partition
from portdep.figures.lettering import LINE_HEIGHT, spread_out, text_width
from portdep.figures.style import GREY, Part, colours_of, in_full, line, spare_colours

GROUP_LETTERS = 34  # Room for the longest sector and one member.
_LINE_LETTERS = 26  # A longer name takes two lines, if there is room.
_FONT_SIZE = 11
_LINE_PIXELS = _FONT_SIZE * LINE_HEIGHT
_LEADER_PIXELS = 16  # Across, from a name to its band.
_RIM = "rgba(255,255,255,0.75)"  # Under a box, or a blue one would be lost on the matrix.
_MATCHING_SHARE = 0.25  # Of a sector. A group with less of it does not lend it its colour.
_MOST_BLOCKS = 40  # Of the largest. More could not be told apart, and each slows a zoom.


class Block(NamedTuple):
    """A run of rows that are all in one group."""

    number: int
    start: int
    stop: int

    @property
    def size(self) -> int:
        """The number of rows."""
        return self.stop - self.start


class Blocks:
    """The groups or clusters among the rows of a matrix."""

    def __init__(self, partition: Partition, rows: Sequence[Hashable]) -> None:
        self.partition = partition
        self.colours = colours_of(partition)
        self.numbers = partition.numbers_of(rows)
        borders = np.flatnonzero(np.diff(self.numbers, prepend=-1, append=-1)).tolist()
        runs = [
            Block(int(self.numbers.iloc[start]), start, stop) for start, stop in pairwise(borders)
        ]
        runs.sort(key=lambda run: -run.size)
        self.largest = [run for run in runs if self.colours[run.number] != GREY][:_MOST_BLOCKS]

    def outlines(self, xaxis: str = "x") -> list[Part]:
        """A box around each block of the diagonal."""
        rims = []
        boxes = []
        for block in self.largest:
            place = {"x0": block.start - 0.5, "x1": block.stop - 0.5, "xref": xaxis}
            box = _rows(block) | place
            rims.append(box | {"line": line(_RIM, 3.5)})
            boxes.append(box | {"line": line(self.colours[block.number], 2)})
        return rims + boxes

    def bands(self, right: float) -> list[Part]:
        """A tint behind each block's rows, from the left of the plot to `right` of its width."""
        style = {"xref": "paper", "x0": 0, "x1": right, "line": {"width": 0}, "layer": "below"}
        return [
            _rows(block) | style | {"fillcolor": self.colours[block.number], "opacity": 0.13}
            for block in self.largest
        ]

    def named(self, side: float) -> list[Block]:
        """From the top, the blocks whose names fit along a side: the largest, and one per group."""
        by_number = {block.number: block for block in reversed(self.largest)}
        blocks = [block for block in self.largest if by_number[block.number] == block]
        return sorted(blocks[: int(side // _LINE_PIXELS)], key=lambda block: block.start)

    def labels(self, side: float) -> tuple[list[Part], int]:
        """Names to the left of a plot at least `side` high, and the margin that they need."""
        named = self.named(side)
        if not named:
            return [], 0
        names = self.partition.short_names(GROUP_LETTERS)
        letters = _LINE_LETTERS if 2 * _LINE_PIXELS * len(named) <= side else GROUP_LETTERS
        texts = [wrap(names[block.number], letters) or [""] for block in named]
        middles = np.array([(block.start + block.stop) / 2 for block in named])
        wanted = middles * side / len(self.numbers)
        shifts = spread_out(wanted, _LINE_PIXELS * np.array(list(map(len, texts))), side) - wanted

        labels = []
        for block, lines, middle, shift in zip(named, texts, middles, shifts, strict=True):
            name = in_full(self.partition.name_of(block.number))
            size = count(int((self.partition.labels == block.number).sum()), "asset")
            labels.append(
                {
                    "name": self.partition.word,
                    "text": "<br>".join(escape(text, quote=False) for text in lines),
                    "hovertext": f"{name}<br>{size}",
                    "font": {"size": _FONT_SIZE},
                    "align": "right",
                    "borderpad": 0,
                    "xanchor": "right",
                    "xref": "paper",
                    "x": 0,
                    "y": middle - 0.5,
                    "ax": -_LEADER_PIXELS,
                    "ay": round(shift, 1),
                    "arrowhead": 0,
                    "arrowwidth": 1.5,
                    "arrowcolor": self.colours[block.number],
                    "startstandoff": 3,
                }
            )
        widest = max(text_width(text, _FONT_SIZE) for lines in texts for text in lines)
        return labels, ceil(widest) + _LEADER_PIXELS + 4

    def strip(self, column: int) -> Part:
        """A cell per row, in the colour of its group."""
        names = [self.partition.name_of(number) for number in self.numbers]
        return _strip(column, names, [self.colours[number] for number in self.numbers])

    def sector_strip(self, column: int, sectors: "pd.Series[str]") -> Part:
        """Colour a sector as the group that holds most of it, so that colours show disagreement."""
        both = pd.DataFrame({"sector": sectors, "number": self.partition.labels})
        colours: dict[str, str] = {}
        sizes = both.dropna()["sector"].value_counts()
        for sector, number, overlap in both.value_counts().reset_index().to_numpy():
            colour = self.colours[int(number)]
            is_free = sector not in colours and colour not in [GREY, *colours.values()]
            if is_free and overlap >= _MATCHING_SHARE * sizes[sector]:
                colours[sector] = colour
        unmatched = sorted(set(sectors.dropna()) - set(colours))
        colours.update(zip(unmatched, spare_colours(self.partition), strict=False))
        names = sectors.reindex(self.numbers.index).fillna("No sector").tolist()
        return _strip(column, names, [colours.get(name, GREY) for name in names])


def _rows(block: Block) -> Part:
    return {"type": "rect", "y0": block.start - 0.5, "y1": block.stop - 0.5}


def _strip(column: int, names: list[str], colours: list[str]) -> Part:
    codes, palette = pd.factorize(np.array(colours))
    flat_steps = []
    for code, colour in enumerate(palette.tolist()):
        flat_steps += [[code / len(palette), colour], [(code + 1) / len(palette), colour]]
    texts = {name: in_full(name) for name in set(names)}
    return {
        "type": "heatmap",
        "z": codes[:, None].astype(np.int16),
        "x": [column - 0.4, column + 0.4],
        "xaxis": "x3",
        "zmin": -0.5,
        "zmax": len(palette) - 0.5,
        "colorscale": flat_steps,
        "showscale": False,
        "text": [[texts[name]] for name in names],
        "hovertemplate": "%{y}<br><b>%{text}</b><extra></extra>",
    }
