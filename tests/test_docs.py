"""Every command and code block of the manual, run in page order in an empty folder, with no model hub.

A `text` block is a sample of what the block before it prints: its lines must come in that order, spacing
aside, and `...` stands for anything. A comment above a block changes how it is run:

- `<!-- serves -->` marks a command that runs until it is stopped.
- `<!-- tested with: OLD => NEW; OLD => NEW -->` puts stand-ins in the place of a language model, say.
  A first part `needs MODULE` or `needs shared` leaves the block out where that is missing.
"""

import ast
import json
import os
import re
import shlex
import subprocess
import sys
import urllib.request
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOTEBOOKS = sorted((ROOT / "docs").rglob("*.ipynb"))
FENCE = re.compile(r"^(?:<!-- ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```", re.M | re.S)
NEXT_BLOCK = "<next block>"


class Block(NamedTuple):
    mark: str
    language: str
    text: str


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return [Block(*found) for found in FENCE.findall(page.read_text(encoding="utf-8"))]


def with_stand_ins(block):
    if not block.mark.startswith("tested with: "):
        return block
    text = block.text
    for swap in block.mark.removeprefix("tested with: ").split("; "):
        if swap.startswith("needs "):
            needed = swap.removeprefix("needs ")
            if not ((ROOT.parent / "shared").is_dir() if needed == "shared" else find_spec(needed)):
                return block
            continue
        old, new = swap.split(" => ")
        assert old in text
        text = text.replace(old, new)
    return Block("", block.language, text)


def runnable(page):
    found = map(with_stand_ins, blocks(page))
    return [block for block in found if not block.mark and block.language in ("sh", "python", "text")]


def as_python(block):
    if block.language == "python":
        return block.text
    return f"__import__('subprocess').run(['bash', '-ec', {block.text!r}], check=True)"


def shows(printed, sample):
    rest = " ".join(printed.split())
    for piece in re.split(r"\n|\.\.\.", sample):
        if words := " ".join(piece.split()):
            _, found, rest = rest.partition(words)
            if not found:
                return False
    return True


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def environment(tmp_path):
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COUNTERPLAY_KEYS": str(tmp_path / "keys"),
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
        "COLUMNS": "120",
        "TESTS": str(ROOT / "tests"),
    }


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=name)
def test_a_pages_blocks_run_and_print_their_samples(page, tmp_path, environment):
    """One script holds the page, so that later Python blocks can use the names of earlier ones."""
    script = tmp_path / "_page.py"
    code = [as_python(block) for block in runnable(page) if block.language != "text"]
    script.write_text(f"\nprint({NEXT_BLOCK!r})\n".join(code), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, stdout=PIPE, stderr=STDOUT, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout[-4000:]

    outputs, printed = iter(done.stdout.split(NEXT_BLOCK)), ""
    for block in runnable(page):
        if block.language == "text":
            assert shows(printed, block.text), f"the page has\n{block.text}\nbut this was printed:\n{printed}"
        else:
            printed = next(outputs)


@pytest.mark.parametrize(
    "command",
    sorted({block.text.strip() for page in PAGES for block in blocks(page) if block.mark == "serves"}),
)
def test_a_serving_command_answers_at_the_address_that_it_prints(command, tmp_path, environment):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        shlex.split(command), cwd=tmp_path, env=environment, stdout=PIPE, encoding="utf-8"
    ) as server:
        try:
            (address,) = re.findall(r"http://127\.0\.0\.1:\d+/[\w-]+/", server.stdout.readline())
            with direct.open(address, timeout=60) as reply:
                assert b"<html" in reply.read()
        finally:
            server.terminate()


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=name)
def test_a_notebook_runs_and_its_last_values_display(notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, pictures = {}, 0
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            code = ast.parse("".join(cell["source"]))
            last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else ast.Constant(None)
            exec(compile(code, notebook.name, "exec"), names)
            value = eval(ast.unparse(last), names)
            pictures += "<img" in getattr(value, "_repr_html_", str)()
    assert pictures


def test_a_stale_sample_is_caught():
    printed = "lost at tick 30\n  pacer#0   was killed (line 17)\ndone\n"
    assert shows(printed, "lost at tick 30\npacer#0 was ... (line 17)\n...\n")
    assert not shows(printed, "lost at tick 31\n")
    assert not shows(printed, "done\nlost at tick 30\n")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_no_block_is_left_out(page):
    assert [block for block in blocks(page) if not re.fullmatch(r"|serves|tested with: .+", block.mark)] == []


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [name(page) for page in PAGES[1:] if f"({name(page)})" not in readme] == []


def test_the_sites_contents_list_every_page():
    contents = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    assert [
        name(page) for page in PAGES[1:] if f" {name(page).removeprefix('docs/')}\n" not in contents
    ] == []
