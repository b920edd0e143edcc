"""The dashboard and the printed report in Firefox, which Playwright cannot drive as it is shipped."""

import base64
import io

import builders
import pytest
from browser import program, serving
from pypdf import PdfReader
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.ui import WebDriverWait

import portdep
from portdep_dashboard import create_app
from portdep_dashboard.views import VIEWS

BOOK = {"A000": 0.5, "A001": 0.3, "A002": 0.2}
DROP = """
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(arguments[0])) dataTransfer.items.add(new File([text], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
"""


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # It has no business but with 127.0.0.1.
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1366, 900)
        yield driver


def until(driver, condition):
    wait = WebDriverWait(driver, 90, 0.1, [StaleElementReferenceException])
    return wait.until(lambda _: condition())


def shown(driver, selector, text=""):
    def found():
        return [one for one in driver.find_elements(By.CSS_SELECTOR, selector) if text in one.text]

    return until(driver, found)[0]


def test_a_managers_job_from_an_empty_start_to_the_printed_page(firefox, tmp_path):
    prices = builders.prices(300, 5)
    holdings = "Ticker,Weight\nA000,50%\nA001,30%\nA002,20%"
    edited = portdep.diversification(portdep.to_returns(prices), BOOK | {"A001": 0.025})
    with serving(create_app(portdep.Study(start=2022), store=False)) as url:
        firefox.get(f"{url}/?view=portfolio")
        shown(firefox, ".ready[data-panel=context]", "Sample data")
        firefox.execute_script(DROP, {"prices.csv": prices.to_csv(), "holdings.csv": holdings})
        shown(firefox, ".ag-row[row-id=A001] [col-id=weight]", "30.00").click()
        shown(firefox, ".ag-cell-editor input").send_keys("2,5", Keys.ENTER)
        shown(firefox, ".ready .tile.volatility", f"{edited.volatility:.1%}")
        for view in VIEWS:
            shown(firefox, f"nav .to-{view.name}").click()
            for panel in view.panels:
                shown(firefox, f'main.{view.name} .ready[data-panel="{panel.name}"]')
        shown(firefox, ".ready a.primary", "Download the report").click()
        report = until(firefox, lambda: next(tmp_path.glob("*.html"), None))
        until(firefox, lambda: report.read_bytes().rstrip().endswith(b"</html>"))
    firefox.get(report.as_uri())
    shown(firefox, ".js-plotly-plot")
    a4 = PrintOptions()
    a4.page_width, a4.page_height = 21.0, 29.7
    first_page = PdfReader(io.BytesIO(base64.b64decode(firefox.print_page(a4)))).pages[0]
    text = " ".join(first_page.extract_text().split())
    for words in ("trial weights", f"{edited.volatility:.1%}", "What changed", *BOOK):
        assert words in text
