"""Denoisers that give each pair the correlation at which a tree joins it."""

from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from portdep.arrays import Floats
from portdep.denoising.sample import Sample


def average_linkage(sample: Sample) -> Floats:
    """Filter by the average-linkage tree."""
    merges = hierarchy.linkage(squareform((1 - sample.correlation).clip(0), checks=False), "average")
    return 1 - squareform(hierarchy.cophenet(merges))
