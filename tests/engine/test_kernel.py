import gc
import itertools
import math
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from gazecue.engine.kernel import kernel, step

CALLERS = {
    "relative import": "from .callee import add_step",
    "through its module": "from . import callee\nadd_step = callee.add_step",
    "as an attribute": (
        "from . import callee\n@step\ndef add_step(x):\n    return callee.add_step(x)"
    ),
}


@pytest.mark.parametrize("how", CALLERS)
def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path, how):
    package, opening = tmp_path / "package", "from gazecue.engine.kernel import kernel, step\n"
    package.mkdir()
    (package / "caller.py").write_text(
        f"{opening}{CALLERS[how]}\n@kernel\ndef run(x):\n    return add_step(x)\n"
    )

    def result_and_cache_hits(constant):
        (package / "callee.py").write_text(
            f"{opening}STEP = {constant}\n@step\ndef add_step(x):\n    return x + STEP\n"
        )
        code = "from package.caller import run; print(run(1), len(run.stats.cache_hits))"
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert result_and_cache_hits(1) == ["2", "0"]
    assert result_and_cache_hits(1) == ["2", "1"]
    assert result_and_cache_hits(5) == ["6", "0"]


def test_steps_take_defaults_keywords_and_any_types():
    @step
    def scaled(value, factor=2.0):
        return value * factor

    @kernel
    def run(values):
        values[1] = scaled(values[0]) + scaled(factor=3, value=values[0]) + scaled(5, 1)

    values = np.array([10.0, 0.0])
    run(values)
    assert values[1] == 20 + 30 + 5


ROW = np.dtype([("flag", "?"), ("grid", "f4", (2, 3)), ("counts", "i4", (3,))])


def mixed(rows, table, at, number):
    """Each thing that has a shorter form than numba's own."""
    row, total = rows[at], 0.0
    row.grid[at, -1] = table[at, 1] + row.counts[at]
    table[-1, at] = row.grid[1][2] ** 2
    for each in range(3):
        if number > each:
            last = each
            total += last // 2 + row.counts[each] % -3
    low, high = min(number, 1, row.counts[0]), max(row.grid[0, 0], number)
    return low, high, max(number, 0.0), max(0.0, number), int(table[0, 0]), total, 1 / total


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, ::2]])
def test_the_shorter_forms_give_what_numba_gives(view):
    def outcome(compiled, at, number):
        rows, table = np.zeros(2, ROW), (np.arange(24.0).reshape(4, 6) - 2.5)[view]
        rows["grid"], rows["counts"] = np.arange(6).reshape(2, 3) / 3, [-4, 5, 7]
        return repr(compiled(rows, table, at, number)), rows.tobytes(), table.tobytes()

    ours, theirs = kernel(mixed), numba.njit(mixed, error_model="numpy")
    for at, number in itertools.product([0, 1, -1], [2.5, -0.0, math.nan, math.inf]):
        assert outcome(ours, at, number) == outcome(theirs, at, number)


def test_an_exception_passes_through_steps():
    @step
    def pick(at):
        return (1.0, 2.0)[at]

    @step
    def doubled(at):
        return 2 * pick(at)

    run = kernel(lambda at: doubled(at))
    assert run(1) == 4
    with pytest.raises(IndexError):
        run(2)


def test_a_kernel_may_allocate():
    @step
    def second(values):
        return values[1]

    assert kernel(lambda n: np.arange(n) * second(np.arange(n) + 1))(3).tolist() == [0, 2, 4]


def test_numba_and_the_collector_are_left_as_they_were_even_after_an_error():
    before = numba.types.Function.get_call_type
    with pytest.raises(numba.TypingError, match="nothing"):
        kernel(lambda number: number.nothing)(1)
    assert gc.isenabled() and numba.types.Function.get_call_type is before
