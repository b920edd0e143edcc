"""Matrix files, as vendors and portdep write them."""

from io import BytesIO, StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from portdep import InputError
from portdep.io.files.matrix import read_matrix
from portdep.io.saving import to_bytes

CORRELATION = np.array([[1, 0.5, -0.25], [0.5, 1, 0.1], [-0.25, 0.1, 1]])
PLAIN = ",A,B,C\nA,1,0.5,-0.25\nB,0.5,1,0.1\nC,-0.25,0.1,1\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        f"Correlations\nAs of,2024-06-30\n\n{PLAIN}\nSource: a vendor\n",
        "Ticker;A;B;C\nA;1,00\nB;0,50;1,00\nC;-0,25;0,10;1,00",
        ",A,B,C\nC,-25,10,100\nA,100,50,-25\nB,50,100,10",
        ",A,B,C\nA,100%,50%,(25%)\nB,,100%,10%\nC,,,100%",
        ",A,B,C\nA,-,,\nB,0.5,-,\nC,-0.25,0.1,-",
        "Name,Ticker,A,B,C\nAlpha,A,1,0.5,-0.25\nBeta,B,0.5,1,0.1\nGamma,C,-0.25,0.1,1",
        '"A","B","C"\n"A",1,0.5,-0.25\n"B",0.5,1,0.1\n"C",-0.25,0.1,1',
        "A,B,C\n1,0.5,-0.25\n0.5,1,0.1\n-0.25,0.1,1",
        "A,1\nB,0.5,1\nC,-0.25,0.1,1",
    ],
)
def test_layouts(text):
    correlation = read_matrix(StringIO(text)).correlation
    assert list(correlation) == list(correlation.index) == ["A", "B", "C"]
    assert_allclose(correlation, CORRELATION)


def test_a_bare_square_is_numbered():
    given = read_matrix(StringIO("1,0.5,-0.25\n0.5,1,0.1\n-0.25,0.1,1"))
    assert list(given.assets) == ["1", "2", "3"]
    assert_allclose(given.correlation, CORRELATION)


@pytest.mark.parametrize("suffix", [".csv", ".gz", ".xlsx", ".parquet"])
@pytest.mark.parametrize("names", [["NA", "0005", "Volatility"], ["7203", "2001", "2002"]])
def test_portdep_s_own_files_read_back(suffix, names):
    covariance = pd.DataFrame(CORRELATION * np.outer([1, 2, 3], [1, 2, 3]) / 7e4, names, names)
    given = read_matrix(BytesIO(to_bytes(covariance, suffix)), 500)
    pd.testing.assert_frame_equal(given.covariance, covariance, rtol=1e-14, atol=0)
    assert given.n_obs == 500


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",Annual volatility,A,B\nA,20%,1\nB,10%,0.5,1", {}),
        (",Return,Vol (%),A,B\nA,7,20,1\nB,4,10,0.5,1", {"frequency": "annual", "percent": True}),
        (",A,B\nA,1\nB,0.5,1\nStdev,20,10", {"frequency": "annual", "percent": True}),
        (",A,B\nA,100%\nB,50%,100%", {"frequency": 1, "volatility": [20, 10], "percent": True}),
        (",A,B\nA,4%\nB,1%,1%", {"frequency": "annual", "percent": True}),
        (",A,B,Vol\nA,400,,20\nB,100,100,10", {"frequency": "annual", "values": "percent"}),
    ],
)
def test_units_are_applied_once(text, options):
    given = read_matrix(StringIO(text), **options)
    assert_allclose(given.covariance * given.annual_factor, [[0.04, 0.01], [0.01, 0.01]])


def test_no_asset_is_lost():
    names = [f"S{number}" for number in range(30)]
    covariance = pd.DataFrame(1.5e-5 + np.diag(np.resize([2e-4, 2e-4, 1e-5], 30)), names, names)
    assert_allclose(read_matrix(StringIO(covariance.to_csv())).covariance, covariance)
    with pytest.raises(InputError, match="cut short"):
        read_matrix(StringIO(covariance[:20].to_csv()))


def test_one_of_two_matrices_must_be_chosen():
    text = "Correlation\n,X,Y\nX,1,0.5\nY,0.5,1\n\nCovariance\n,X,Y\nX,0.04,0.01\nY,0.01,0.01\n"
    with pytest.raises(InputError, match="2 tables"):
        read_matrix(StringIO(text))
    assert read_matrix(StringIO(text), table="covariance").volatility["X"] == 0.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B\nA,0,0.4\nB,0.4,0", "This is a distance matrix"),
        ("Date,A,B\n2024-01-01,1,2\n2024-01-02,2,3", "No matrix was found"),
        (PLAIN.replace("\nC,", "\nD,"), "rows name D, and the columns name C"),
        (PLAIN.replace("0.1\nC", "high\nC"), "B with C: 'high'"),
        (PLAIN + "C,0,0,1", "4 rows and 3 columns"),
        (",Annual vol,A,B\nA,0.2,1\nB,0.1,0.5,1", "volatilities are annual"),
    ],
)
def test_faults(text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(StringIO(text), frequency="daily")
