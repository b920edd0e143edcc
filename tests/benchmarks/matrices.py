"""Race the matrices against dcor, pandas and skfolio: python tests/benchmarks/matrices.py."""

import platform
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import dcor
import numpy as np
import pandas as pd
from skfolio.moments import GerberCovariance
from timing import one_factor, seconds

from portdep import codependence
from portdep.dependence.simd import WIDTH

ASSETS = 300
PAIRS = ASSETS * (ASSETS - 1) // 2


def processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()


def dcor_per_pair(values):
    """The quickest of the package's ways. A matrix needs only one covariance a pair."""
    x, y = np.ascontiguousarray(values.T[:8]), np.ascontiguousarray(values.T[8:16])

    def in_a_loop(function, method):
        return [function(a, b, method=method) for a, b in zip(x, y, strict=True)]

    calls = [partial(dcor.rowwise, dcor.distance_covariance_sqr, x, y)]
    for function in (dcor.distance_correlation, dcor.distance_covariance_sqr):
        calls += [partial(in_a_loop, function, method) for method in ("mergesort", "avl")]
    return min(seconds(call) for call in calls) / len(x)


def hsic_with_gaps():
    print("| HSIC, assets × days | Complete, s | With 2% gaps, s | Ratio |")
    for assets, days in [(100, 250), (20, 1000), (100, 1000), (50, 2520)]:
        complete, gapped = (
            seconds(partial(codependence, one_factor(days, assets, gaps), "hsic"), repeats=2)
            for gaps in (0, 0.02)
        )
        print(f"| {assets} × {days:,} | {complete:.3f} | {gapped:.3f} | {gapped / complete:.1f}× |")


def race_gerber():
    print("| Gerber, assets × days | skfolio, s | portdep, s | Ratio | With 5% gaps, s |")
    for assets, days in [(20, 2520), (100, 1000), (200, 2520), (500, 1000)]:
        complete = one_factor(days, assets)
        ragged = one_factor(days, assets, gaps=0.05)
        peer = seconds(partial(GerberCovariance().fit, complete), repeats=1)
        ours = seconds(partial(codependence, complete, "gerber"))
        gapped = seconds(partial(codependence, ragged, "gerber"), repeats=1)
        print(
            f"| {assets} × {days:,} | {peer:.3f} | {ours:.4f} | {peer / ours:.0f}× | {gapped:.3f} |"
        )


def main():
    print(f"{processor()}, with vectors of {WIDTH} doubles")
    race_gerber()
    hsic_with_gaps()
    one, two = ThreadPoolExecutor(1), ThreadPoolExecutor(2)
    print(
        "| Days | dcor, µs a pair | portdep, µs a pair | Ratio | 5% gaps / complete | Two threads / one |"
    )
    for days in (250, 1000, 2520, 10_000):
        complete, ragged = one_factor(days, ASSETS), one_factor(days, ASSETS, gaps=0.05)
        peer = dcor_per_pair(complete)
        ours, gapped = (
            seconds(partial(codependence, x, "dcor", one), repeats=3) for x in (complete, ragged)
        )
        alone, both = (
            seconds(partial(codependence, complete, "dcor", pool), time.perf_counter, 3)
            for pool in (one, two)
        )
        row = f"{peer * 1e6:,.0f} | {ours / PAIRS * 1e6:.1f} | {peer * PAIRS / ours:.0f}× | {gapped / ours:.2f}×"
        print(f"| {days:,} | {row} | {alone / both:.2f}× |")

    frame = pd.DataFrame(one_factor(2520, 500, gaps=0.05))
    peer, ours = seconds(frame.corr, repeats=2), seconds(partial(codependence, frame))
    print(
        f"Pearson, 500 × 2,520 with gaps: {ours:.3f} s against pandas' {peer:.2f} s, {peer / ours:.1f}×"
    )
    for assets, days in [(200, 2520), (200, 25_200), (2000, 252)]:
        values = one_factor(days, assets)
        tracemalloc.start()
        codependence(values, "dcor")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{assets} × {days}: peak {peak / 1e6:.0f} MB, {peak / (assets * days + assets**2):.0f} bytes × (N·T + N²)"
        )


if __name__ == "__main__":
    main()
