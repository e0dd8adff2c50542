import subprocess
import sys

import pytest

from gazecue.adapters import first_start
from gazecue.adapters.compile_shares import shares_for

CODE = """
import gc
from numba.core.dispatcher import Dispatcher
from gazecue.adapters import first_start
from gazecue.engine.settings import Settings

def print_counts():
    kernels = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    print(*(len(each.signatures) for each in kernels if each.__module__.startswith("gazecue.")))

first_start.compile_kernels("{0}")
print_counts()
first_start.prepare_kernels(Settings(), learns=False, purpose="{0}")
print_counts()
"""


@pytest.mark.parametrize("purpose", ["playing", "live"])
def test_the_shares_compile_all_that_a_run_needs_with_the_same_types(purpose):
    command = [sys.executable, "-c", CODE.format(purpose)]
    lines = subprocess.check_output(command, text=True).splitlines()
    by_shares, by_a_run = (sorted(line.split()) for line in lines)
    assert by_a_run.count("1") == by_shares.count("1") > 20
    assert set(by_a_run) <= {"0", "1"}


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_process_begins_at_its_own_share_and_could_take_all(count):
    shares = shares_for("analysis")
    orders = [first_start._nearest_first(shares, number, count) for number in range(count)]
    assert len({order[0] for order in orders}) == count
    assert all(sorted(order) == sorted(shares) for order in orders)


def test_a_share_is_claimed_once_unless_claims_cannot_be_written(tmp_path):
    assert [first_start._claim(tmp_path, "looks") for _ in range(2)] == [True, False]
    assert first_start._claim(tmp_path / "gone", "looks")


def test_another_process_takes_the_shares_that_are_unclaimed(tmp_path):
    (tmp_path / "_looks").touch()
    with first_start._process(tmp_path, ["_looks", "_rigs"]):
        pass
    assert {each.name for each in tmp_path.iterdir()} == {"_looks", "_rigs"}
