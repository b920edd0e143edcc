"""Place labels so that none overlap. Lengths are in pixels."""

from collections.abc import Sequence
from unicodedata import east_asian_width

import numpy as np
from scipy.optimize import isotonic_regression

from portdep._core.arrays import Floats, Ints

LINE_HEIGHT = 1.25  # As a multiple of the font's size.
UNPLACED = -1
# Where a label can stand beside its mark, across and up, in order of preference.
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_CLEARANCE = 1.0  # Between a label and its mark.
_CLEAR_OF_LINK = 0.35  # The cosine of the angle from which a link misses a label.
_ALWAYS_NAMED = 3  # The labels of this many hubs may cover other marks, as hubs stand in crowds.


def _letter_width(letter: str) -> float:
    """As a multiple of the font's size. These allow for DejaVu Sans, which is a wide font."""
    if letter in "MWmw…@%" or east_asian_width(letter) in "WF":
        return 1.0
    if letter in " .,:;'Iijlt()-":
        return 0.38
    return 0.74 if letter.isupper() or letter == "&" else 0.63


def text_width(text: str, font_size: float) -> float:
    """About the most that a line of text takes. The reader's font is not known."""
    return font_size * sum(map(_letter_width, text))


def spread_out(wanted: Floats, heights: Floats, length: float) -> Floats:
    """The centres nearest those wanted at which a column of labels fits, in order, in a length."""
    packed = np.cumsum(heights) - heights / 2
    # Labels overlap exactly where one has less free room above it than the one before.
    room_above = isotonic_regression(wanted - packed).x
    return np.asarray(packed + room_above.clip(0, max(length - heights.sum(), 0)))


def label_offsets(sizes: Floats, radii: Floats) -> Floats:
    """From each mark to its label's centre, by mark, side, and across or up."""
    reach = radii[:, None] / np.linalg.norm(SIDES, axis=1) + _CLEARANCE
    return np.asarray(SIDES * (sizes[:, None] / 2 + reach[..., None]))


def _along_links(places: Floats, links: Ints) -> Floats:
    """By mark and side, how nearly a link leaves that way: from 0 if none does, up to 1."""
    starts, ends = np.r_[links, links[:, ::-1]].T
    ways = places[ends] - places[starts]
    angles = np.arctan2(ways[:, 1], ways[:, 0])[:, None] - np.arctan2(SIDES[:, 1], SIDES[:, 0])
    nearness = np.zeros((len(places), len(SIDES)))
    np.maximum.at(nearness, starts, np.cos(angles) - _CLEAR_OF_LINK)
    return nearness


def label_sides(
    places: Floats, links: Ints, sizes: Floats, radii: Floats, room: Sequence[float], most: int
) -> Ints:
    """Each label's row of `SIDES`, or `UNPLACED`. The first `most` marks choose in turn.

    Labels that are clear of each other stay so when their marks are drawn further apart.
    """
    offsets = label_offsets(sizes, radii)
    on_links = _along_links(places, links)
    sides = np.full(len(places), UNPLACED)
    centres = np.zeros_like(places)
    furthest = sizes.max(axis=0) * 2 + radii.max() * 2 + 2 * _CLEARANCE
    for mark, place in enumerate(places[:most]):
        near = np.flatnonzero((np.abs(places - place) < furthest).all(axis=1))
        near = near[near != mark]
        options = place + offsets[mark]
        half = sizes[mark] / 2
        is_free = ((options >= half) & (options <= room - half)).all(axis=1)

        named = near[sides[near] != UNPLACED]
        # A gap counts only if it lies the same way as the marks do, so that a zoom widens it.
        ways = np.where(places[named] >= place, 1, -1)
        gaps = (centres[named] - options[:, None]) * ways - sizes[named] / 2 - half
        is_free &= (gaps >= 0).any(axis=2).all(axis=1)

        outside = np.maximum(np.abs(places[near] - options[:, None]) - half, 0)
        n_covered = (np.linalg.norm(outside, axis=2) < radii[near]).sum(axis=1)
        if mark >= _ALWAYS_NAMED:
            is_free &= n_covered == 0
        if is_free.any():
            sides[mark] = np.flatnonzero(is_free)[
                (2 * n_covered + on_links[mark])[is_free].argmin()
            ]
            centres[mark] = options[sides[mark]]
    return sides
