"""The manual's examples work, and its links lead somewhere.

A page's blocks run in order, in a folder that starts with a simulated study in `recordings/` and
its `results/`. A block's fence gives its language, and may add:

- `file=NAME`, which saves the block for the page's later commands;
- `needs=headset`, or any other word for what a test lacks. Commands are then only parsed, and
  Python is only compiled and its imports tried.
"""

import ast
import glob
import json
import re
import runpy
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path
from unittest import mock
from urllib.parse import unquote, urlsplit

import msgspec
import pytest
from markdown_it import MarkdownIt
from study_cases import record
from typer.core import TyperCommand

from gazecue import analyze
from gazecue.adapters.websocket.protocol import Ack, Frame, Hello, Refusal, Welcome
from gazecue.engine.settings import Settings
from gazecue.engine.wire import AnyEvent, AnyMessage

ROOT = Path(__file__).parents[2]
WAYS_IN = ["study.md", "story.md", "your-data.md"]  # a newcomer's folder is empty
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
NOT_RUN = {"text", "csv", "js", "html", "csharp", "gdscript"}  # the clients' tests run their own
NOT_IN_POWERSHELL_5 = re.compile(r"&|\|\||\\$|\$|'|<")
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=[page.relative_to(ROOT).as_posix() for page in PAGES]
)


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """The headings, as GitHub spells them in an address."""
    tokens = tokens_of(page)
    titles = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    texts = ["".join(part.content for part in title.children) for title in titles]
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


@each_page
def test_links_lead_somewhere(page):
    parts = [part for token in tokens_of(page) for part in token.children or ()]
    broken = []
    for link in filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts)):
        address = urlsplit(link)
        target = page.parent / unquote(address.path) if address.path else page
        if address.scheme:
            continue
        if not target.exists() or (
            address.fragment and unquote(address.fragment) not in anchors_of(target)
        ):
            broken.append(link)
    assert not broken


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    index = (docs / "README.md").read_text("utf-8")
    names = [page.relative_to(docs).as_posix() for page in docs.rglob("*.md")]
    assert [name for name in names if f"({name})" not in index] == ["README.md"]


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for number in range(1, 5):
        record(folder / f"recordings/sim0{number}.xdf", f"sim0{number}", trials=24)
    analyze(folder / "recordings", folder / "results")
    return folder


class Reader:
    """Follows one page's examples, in the current folder."""

    def __init__(self, gazecue):
        self.gazecue = gazecue
        self.names = {"__name__": "__main__"}

    def follow(self, language, text, file=None, needs=None):
        if file:
            Path(file).write_text(text, "utf-8")
        if language not in NOT_RUN:
            assert language in ("sh", "console", "python", "toml", "json"), "name its language"
            getattr(self, language)(text, file, needs)

    def sh(self, text, file, needs):
        for line in text.splitlines():
            self.command(line, needs)

    def console(self, text, file, needs):
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            line, *shown = example.splitlines()
            output = " ".join(self.command(line, needs).split())
            for each in [] if needs else shown:
                parts = (re.escape(" ".join(part.split())) for part in each.split("..."))
                assert re.search(".*".join(parts), output), f"{each!r} is not in {output!r}"

    def command(self, line, needs):
        assert not NOT_IN_POWERSHELL_5.search(line.partition("#")[0].rstrip()), line
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "python" and words[0].endswith(".py"):
            script = ROOT / words[0].removeprefix("PATH/TO/gazecue/")
            assert script.exists(), line
            if not needs and script.parent.name == "examples":
                with mock.patch("sys.argv", words):
                    runpy.run_path(str(script), run_name="__main__")
        if program != "gazecue":
            return ""
        arguments = [name for word in words for name in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
        with mock.patch.object(TyperCommand, "invoke", return_value=0) if needs else nullcontext():
            status, output, messages = self.gazecue("", *arguments)
        assert not status, f"{line}\n{messages}"
        return output + messages

    def python(self, text, file, needs):
        code = ast.parse(text)
        if needs:
            code.body = [
                each for each in code.body if isinstance(each, ast.Import | ast.ImportFrom)
            ]
        exec(compile(code, "<example>", "exec"), self.names)

    def toml(self, text, file, needs):
        msgspec.toml.decode(text, type=Settings)

    def json(self, text, file, needs):
        while text := text.strip():
            value, end = json.JSONDecoder().raw_decode(text)
            if not file:
                check_protocol(text[:end], value)
            text = text[end:]


def check_protocol(text, value):
    """It is a message, an event or a frame. The engine would ignore a misspelt field; we do not."""
    errors = []
    for kind in AnyMessage, AnyEvent, Hello | Frame | Welcome | Ack | Refusal:
        try:
            read = msgspec.json.decode(text, type=kind)
        except msgspec.ValidationError as error:
            errors.append(error)
            continue
        assert value.keys() <= {"type", "app_time", "serial", *read.__struct_fields__}
        for message in value.get("scene", ()):
            check_protocol(json.dumps(message), message)
        return
    raise AssertionError(f"{text}: {errors}")


@each_page
def test_examples_work(page, study, gazecue, tmp_path):
    if page.name not in WAYS_IN:
        shutil.copytree(study, tmp_path, dirs_exist_ok=True)
    reader = Reader(gazecue)
    for block in (token for token in tokens_of(page) if token.type == "fence"):
        language, *marks = block.info.split() or [""]
        try:
            reader.follow(language, block.content, **dict(mark.split("=") for mark in marks))
        except Exception as error:
            error.add_note(f"in the block at {page.name}:{block.map[0] + 1}")
            raise


@pytest.mark.parametrize(
    ("language", "text", "needs"),
    [
        ("sh", "gazecue analyze absent --out out", None),
        ("sh", "gazecue run --no-such-option", "headset"),
        ("sh", "cd story && npm start", None),
        ("console", "$ gazecue predict 5,4 15,8\n1 5° 4° 12.3%", None),
        ("python", "from gazecue import Absent", "headset"),
        ("toml", "[looks]\ntolerance = 1", None),
        ("json", '{"type": "trial_end"}\n{"type": "trial_start", "trial": 1, "object": []}', None),
        ("", "gazecue demo", None),
    ],
)
def test_a_wrong_example_fails(language, text, needs, gazecue):
    with pytest.raises((AssertionError, ImportError, msgspec.ValidationError)):
        Reader(gazecue).follow(language, text, needs=needs)
