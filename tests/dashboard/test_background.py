import os
import time

from sitcast.app.live import background
from sitcast.app.live.background import BackgroundJobs
from sitcast.core.grid import parse_duration


def ended(jobs, *job):
    deadline = time.monotonic() + 60
    while (found := jobs.ask(*job)).ended is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def test_work_runs_once_in_another_process():
    jobs = BackgroundJobs()
    assert jobs.ask("pid", os.getpid).ended is None
    first = ended(jobs, "pid", os.getpid).result
    assert first not in (None, os.getpid()) and jobs.ask("pid", os.getpid).result == first


def test_a_failure_or_a_crash_is_reported():
    jobs = BackgroundJobs()
    assert "is not a duration" in ended(jobs, "fails", parse_duration, "soon").error
    assert "did not finish" in ended(jobs, "dies", os._exit, 3).error


def test_jobs_past_the_limit_wait_outside_the_queue(monkeypatch):
    monkeypatch.setattr(background, "MOST_WAITING", 1)
    jobs = BackgroundJobs()
    jobs.ask("first", time.sleep, 0.2)
    assert jobs.ask("second", abs, -2) is not jobs.ask("second", abs, -2)
    assert ended(jobs, "second", abs, -2).result == 2
