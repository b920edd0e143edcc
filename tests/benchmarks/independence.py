"""The false-alarm rates of the tests: python tests/benchmarks/independence.py [RUNS]."""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import portdep

sys.path.append(str(Path(__file__).parents[1]))
import builders

ROWS = 300


def alarms(seed):
    rng = np.random.default_rng(seed)
    memory = [portdep.simulate_series("autoregression", ROWS, rng=rng) for _ in range(2)]
    pairs = {
        "iid": rng.standard_t(5, (2, ROWS)),
        "GARCH": builders.garch(ROWS, 2, rng).T,
        "AR(0.8)": memory,
    }
    found = {}
    for kind, (x, y) in pairs.items():
        for statistic, null in [("dcor", "shift"), ("hsic", "shift"), ("dcor", "permutation")]:
            found[f"{statistic}, {null}", kind] = (
                portdep.independence_test(x, y, statistic, 299, null=null, rng=seed).pvalue <= 0.05
            )
    market = portdep.simulate_market(10, 750, nonlinear_share=0, rng=seed).returns
    found["lead_lag, any lead", "shared volatility"] = len(portdep.lead_lag(market).pairs) > 0
    if seed % 5 == 0:
        still = portdep.simulate_market(
            20, 1000, crisis=False, late_share=0, nonlinear_share=0, rng=seed
        ).returns
        found["through_time, any alarm", "shared volatility"] = (
            len(portdep.through_time(still).changes) > 0
        )
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        runs = pd.DataFrame(
            pool.map(alarms, range(int(sys.argv[1]) if sys.argv[1:] else 1000), chunksize=10)
        )
    print(
        pd.DataFrame(
            {"false alarms, %": 100 * runs.astype(float).mean(), "runs": runs.count()}
        ).round(1)
    )
