"""Compiled loops that grow a planar graph and walk its shortest paths."""

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.jit import kernel


@kernel
def _best_newcomer(weights: Floats, face: Ints, placed: Bools) -> tuple[int, float]:
    """The first waiting asset with the most weight to a face's corners, and that weight."""
    first = weights[face[0]]
    second = weights[face[1]]
    third = weights[face[2]]
    best = -1
    best_gain = -np.inf
    for asset in range(len(weights)):
        gain = first[asset] + second[asset] + third[asset]
        if gain > best_gain and not placed[asset]:
            best = asset
            best_gain = gain
    return best, best_gain


@kernel
def fill_faces(weights: Floats, faces: Ints, placed: Bools, links: Ints) -> None:
    """Put each waiting asset inside a triangle, the best match first, and write its three links.

    `faces` starts with the four of a tetrahedron, and has room for two more for each newcomer.
    A face's gain can only fall as assets are placed, so it is measured again only when it leads.
    """
    newcomers = np.full(len(faces), -1)
    gains = np.full(len(faces), np.inf)
    n_faces = 4
    n_links = 0
    while n_links < len(links):
        face = np.argmax(gains[:n_faces])
        asset = newcomers[face]
        if asset < 0 or placed[asset]:
            newcomers[face], gains[face] = _best_newcomer(weights, faces[face], placed)
            continue
        placed[asset] = True
        for corner in range(3):
            links[n_links, 0] = faces[face, corner]
            links[n_links, 1] = asset
            n_links += 1
        # The triangle abc becomes abx, acx and bcx.
        for corner in range(2):
            faces[n_faces, 0] = faces[face, corner]
            faces[n_faces, 1] = faces[face, 2]
            faces[n_faces, 2] = asset
            n_faces += 1
        faces[face, 2] = asset
        gains[face] = np.inf


@kernel
def count_paths(starts: Ints, neighbours: Ints) -> tuple[Floats, Floats]:
    """Brandes's algorithm: a breadth-first search from each asset, and a sweep back along it.

    Asset i's neighbours are ``neighbours[starts[i]:starts[i + 1]]``.
    """
    n = len(starts) - 1
    crossings = np.zeros(n)
    total_links = np.zeros(n)
    queue = np.full(n, 0)
    # The steps that lead away from the source. Each link is at most one of them.
    tails = np.full(len(neighbours), 0)
    heads = np.full(len(neighbours), 0)
    for source in range(n):
        depth = np.full(n, -1)
        n_paths = np.zeros(n)
        depth[source] = 0
        n_paths[source] = 1
        queue[0] = source
        n_reached = 1
        n_steps = 0
        for turn in range(n):
            asset = queue[turn]
            total_links[source] += depth[asset]
            for place in range(starts[asset], starts[asset + 1]):
                other = neighbours[place]
                if depth[other] < 0:
                    depth[other] = depth[asset] + 1
                    queue[n_reached] = other
                    n_reached += 1
                if depth[other] == depth[asset] + 1:
                    n_paths[other] += n_paths[asset]
                    tails[n_steps] = asset
                    heads[n_steps] = other
                    n_steps += 1
        beyond = np.zeros(n)  # The assets that are reached through each, in shares of their paths.
        for step in range(n_steps - 1, -1, -1):
            asset = tails[step]
            other = heads[step]
            beyond[asset] += n_paths[asset] / n_paths[other] * (1 + beyond[other])
        beyond[source] = 0
        for asset in range(n):
            crossings[asset] += beyond[asset]
    return crossings, total_links
