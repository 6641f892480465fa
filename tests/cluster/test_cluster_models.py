import os
import signal

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sitcast


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    days = pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 3, 1), eager=True)
    return pl.concat(pl.DataFrame({"unique_id": f"s{n}", "ds": days, "y": rng.poisson(5 + n, 60)}) for n in range(9))


@pytest.mark.parametrize("model", ["auto", "ga-elman"])
def test_forecasts_equal_one_machine(client, frame, model):
    assert_frame_equal(sitcast.forecast(frame, 3, model=model, cluster=client), sitcast.forecast(frame, 3, model=model))


def test_the_command_takes_an_address(client, frame, cli, tmp_path):
    frame.write_csv(tmp_path / "series.csv")
    command = "forecast", tmp_path / "series.csv", "--horizon", 2
    results = cli(*command, "--cluster", client.scheduler.address)[1], cli(*command)[1]
    assert_frame_equal(*(pl.read_csv(result.encode()) for result in results))


def test_a_backtest_survives_a_killed_worker(client, frame):
    victim = min(client.run(os.getpid).values())

    def kill_early(done, total):
        if done == 2:
            os.kill(victim, signal.SIGKILL)

    spread = sitcast.backtest(frame, 3, "rbf", origins=4, cluster=client, progress=kill_early)
    assert_frame_equal(spread.forecasts, sitcast.backtest(frame, 3, "rbf", origins=4).forecasts)
    client.wait_for_workers(2)
