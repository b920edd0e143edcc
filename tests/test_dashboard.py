import pytest
from browser import chromium, serving, visit
from playwright.sync_api import expect

from portdep_dashboard import create_app


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_the_controls_change_the_tree(browser, sample):
    with serving(create_app(sample)) as url, visit(browser, url) as page:
        expect(page.locator(".js-plotly-plot")).to_have_count(2)
        page.get_by_role("textbox", name="Linkage").click()
        page.get_by_role("option", name="Ward").click()
        page.get_by_label("Groups").fill("3")
        expect(page.get_by_text("ward-linkage tree of 20 assets is cut into 3 clusters")).to_be_visible()
        page.get_by_label("From").fill("2020")
        page.keyboard.press("Enter")
        expect(page.get_by_text("2020-01-02 to 2022-12-28")).to_be_visible()


def test_another_host_name_is_refused(sample):
    client = create_app(sample).server.test_client()
    assert [client.get("/", headers={"Host": host}).status_code for host in ("localhost:80", "evil.test")] == [200, 400]
