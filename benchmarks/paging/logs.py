"""Warnings on two public logs, and the time that a large replay takes."""

import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import sitcast
from sitcast.simulate.eve import write_eve
from sitcast.simulate.site import Scenario


def honeynet(logs: Path):
    found = sitcast.replay(logs / "snort2_syslog/sotm34_snortsyslog.gz", year=2005, tz="UTC", home="11.11.79.0/24")
    march_first = [each for each in found["warnings"] if each["opened"].startswith("2005-03-01")]
    raised = "; ".join(f"{each['opened'][11:16]}, {each['level']}: {each['title']}" for each in march_first)
    return f"Honeynet: {found['pages']} pages, {found['pages_per_week']} a week. On 1 March: {raised or 'none'}."


def ait_ads(logs: Path, every: str):
    """A phase is raised when a surge that had opened by the phase's end was still raised during it."""
    path = logs / "siem_export/ait_ads_russellmitchell.csv.gz"
    moment = pl.from_epoch("time").dt.replace_time_zone("UTC")
    labelled = pl.read_csv(path).filter(pl.col("time_label") != "false_positive")
    phases = labelled.group_by("time_label").agg(start=moment.min(), end=moment.max()).sort("start")
    warnings = sitcast.replay(path, tz="UTC", every=every)["warnings"]
    spans = [
        [datetime.fromisoformat(each[key]) for key in ("opened", "until")]
        for each in warnings
        if each["kind"] == "surge"
    ]
    raised = [
        name for name, start, end in phases.rows() if any(opened <= end and until > start for opened, until in spans)
    ]
    missed = [name for name in phases["time_label"] if name not in raised]
    summary = f"{len(raised)} of {phases.height} phases raised with {len(warnings)} warnings"
    return f"AIT-ADS in {every} buckets: {summary}. Missed: {', '.join(missed) or 'none'}."


def speed(seed: int, hosts: int, days: int = 90):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "eve.json"
        with path.open("wb") as file:
            write_eve(Scenario(days, hosts, seed=seed), file)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "sitcast", "replay", path, "--json"], check=True, capture_output=True)
        seconds, size = time.perf_counter() - started, path.stat().st_size / 1e6
    return f"Replay of {days} days and {hosts:,} hosts ({size:,.0f} MB of eve.json): {seconds:.1f} s."
