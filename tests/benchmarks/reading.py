"""Race the reader against pandas on a wide file of prices: python tests/benchmarks/reading.py FILE."""

import sys
import time

import pandas as pd
from timing import seconds

import portdep

if __name__ == "__main__":
    plain = seconds(lambda: pd.read_csv(sys.argv[1]), time.perf_counter)
    print(f"pandas.read_csv: {plain:.3f} s")
    for reader in (portdep.read_prices, portdep.read_returns):
        ours = seconds(lambda reader=reader: reader(sys.argv[1]), time.perf_counter)
        print(f"{reader.__name__}: {ours:.3f} s, {ours / plain:.2f}× as long")
