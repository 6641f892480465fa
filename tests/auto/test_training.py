"""The simulator and the command that rebuilds the weights."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from sitcast.models.auto.network import KNOTS, WEIGHTS, forward, shipped_weights
from training.examples import STEPS, examples
from training.shapes import Draw
from training.simulator import simulate


@pytest.mark.parametrize("step", STEPS)
def test_simulated_series_are_finite_and_not_negative(step):
    draw = Draw(np.random.default_rng(step), np.arange(1000) * step, step)
    values = np.stack([simulate(draw) for _ in range(30)])
    assert np.isfinite(values).all()
    assert (values >= 0).all()


def test_a_seed_fixes_the_examples_and_the_shipped_network_reads_them():
    (first, guesses), (again, _) = examples((0, 1)), examples((0, 1))
    np.testing.assert_equal(first, again)
    assert guesses == len(shipped_weights()["trust"])
    output = forward(shipped_weights(), first.series.T.astype(np.float32), first.targets.T.astype(np.float32))
    assert output.shape == (len(KNOTS), *first.actual.T.shape)
    assert np.isfinite(output).all()


@pytest.mark.skipif(not find_spec("torch"), reason="training needs PyTorch")
def test_the_command_trains_weights_of_the_shipped_shape_on_a_cpu(tmp_path):
    options = f"--updates 3 --batch 32 --fresh 0.01 --pool 4000 --workers 1 --device cpu --out {tmp_path}/w.npz"
    subprocess.run([sys.executable, "-m", "training", *options.split()], cwd=Path(__file__).parents[2], check=True)
    with np.load(tmp_path / "w.npz") as trained:
        assert {name: trained[name].shape for name in trained} == {n: w.shape for n, w in shipped_weights().items()}
        assert trained["median"].any()  # it starts at zero


@pytest.mark.skipif(not find_spec("torch"), reason="training needs PyTorch")
def test_fine_tuning_stays_near_the_weights_that_it_starts_from():
    from training.fit import Plan, train

    tuned = train(Plan(updates=2, batch=32, fresh=0.01, pool=4000, warm_up=1), 0, "cpu", WEIGHTS)
    moves = [np.abs(tuned[name] - weight).max() for name, weight in shipped_weights().items()]
    assert 0 < max(moves) < 0.05
