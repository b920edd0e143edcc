"""The manual's examples run and print what it quotes, and its reference is complete.

A page's blocks run in order. One with `title="NAME"` is saved as that file, and one marked
`text output` quotes what the block before it printed, with "..." for what is left out.
"""

import re
import shlex
from pathlib import Path

import pytest

import portdep
from portdep.cli.commands import ALL

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?([^\n]*)\n(.*?)^```", re.S | re.M)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_commands(block, cli):
    """What a block's portdep commands print. A comment states any exit status but 0."""
    printed = ""
    for line in re.findall(r"^portdep (\w.*)$", block, re.M):
        arguments = shlex.split(line, comments=True)
        if re.search("dashboard|--tickers|--scheduler", line):  # They need a network or never end.
            arguments.append("--help")
        stated = re.search(r"# Exit status (\d+)", line)
        status, output, notices = cli(*arguments)
        assert status == (int(stated[1]) if stated else 0), f"{line}\n{notices}"
        printed += notices + output
    return printed


def on_one_line(text):
    return " ".join(text.split())


def anchors_of(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)$", prose, re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each_page
def test_examples_run_and_print_what_is_quoted(page, cli, capsys, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    if "from skfolio" in text:
        pytest.importorskip("skfolio")
    monkeypatch.chdir(tmp_path)
    portdep.sample_prices()["2020":].to_csv("prices.csv")
    Path("holdings.csv").write_text("Ticker,Weight\nAAPL,40\nMSFT,20\nXOM,20\nKO,10\nJPM,10\n")
    names = {}
    printed = ""
    for language, label, block in BLOCK.findall(text):
        if label.startswith("title="):
            Path(label.split('"')[1]).write_text(block, encoding="utf-8")
        elif label == "output":
            for passage in block.split("..."):
                assert on_one_line(passage) in on_one_line(printed), printed
        elif language == "python":
            exec(block, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = run_commands(block, cli)


@each_page
def test_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_the_reference_names_everything():
    text = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [
        name
        for name in [*portdep.__all__, *(command.name for command in ALL)]
        if f"`{name}`" not in text
    ] == []
