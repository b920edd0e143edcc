from concurrent.futures import ThreadPoolExecutor

import pytest

import portdep
from portdep._core.budget import require_affordable
from portdep._core.parallel import CORES


def test_long_work_is_refused_with_its_estimate_unless_it_has_an_executor():
    require_affordable("Counting", 3500 * CORES, 1e6)
    with pytest.raises(portdep.InputError, match=r"Counting would take about 2\.5 hours.*executor"):
        require_affordable("Counting", 9000 * CORES, 1e6)
    require_affordable("Counting", 9000 * CORES, 1e6, ThreadPoolExecutor(1))


def test_work_on_one_core_is_offered_no_executor():
    with pytest.raises(portdep.InputError, match=r"2\.5 hours.*weekly returns\.$"):
        require_affordable("Counting", 9000, 1e6, spreads=False)


def test_no_executor_lifts_the_limit_on_memory():
    with pytest.raises(portdep.InputError, match=r"1,000,000\.0 GB of memory.*fewer assets"):
        require_affordable("Counting", 1, 1e15, ThreadPoolExecutor(1))
