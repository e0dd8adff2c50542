import runpy
from pathlib import Path


def test_the_reference_says_what_the_code_defines():
    script = Path(__file__).parents[2] / "docs/make_reference.py"
    for path, text in runpy.run_path(str(script))["pages"]().items():
        assert path.read_text("utf-8") == text, "run python docs/make_reference.py"
