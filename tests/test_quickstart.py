"""The quickstart at its real size."""

import pytest

import mbjax


@pytest.mark.slow
def test_the_quickstart_learns_to_pick_the_object_that_is_named(tmp_path):
    result = mbjax.quickstart(mbjax.quickstart_config(), tmp_path)
    assert result.success >= 0.8
    assert result.untrained_success <= 0.05
    assert result.wrong_instruction_success <= 0.15
    assert result.episodes / mbjax.inspect(tmp_path / "data").attempted >= 0.95
    assert mbjax.replay(tmp_path / "data").success >= 0.99
