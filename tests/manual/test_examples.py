"""Runs the manual's examples, as written, in a folder that holds the files they name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import sitcast
from sitcast.app.config.settings import load_settings

ROOT = Path(__file__).parents[2]
GUIDES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These reach other machines, and have tests of their own against local servers.
ELSEWHERE = ("--cluster", "notify-test", "0.0.0.0")
SSH_FAILURE = "2026-09-16T10:00:00+00:00 web1 sshd[1]: Failed password for root from 192.0.2.1 port 4022 ssh2\n"


def blocks(guide, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", guide.read_text("utf-8"), re.DOTALL)


def commands():
    for guide in GUIDES:
        for line in "".join(blocks(guide, "sh|console")).splitlines():
            line = line.removeprefix("$ ").split("  #")[0].strip()
            if line.startswith("sitcast ") and not any(word in line for word in ELSEWHERE):
                yield pytest.param(line, id=f"{guide.stem}: {line}")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    sitcast.demo(folder / "sitcast-demo", days=4, hosts=5)
    (folder / "log/suricata").mkdir(parents=True)
    for copy in ("eve.json", "log/suricata/eve.json"):
        shutil.copy(folder / "sitcast-demo/eve.json", folder / copy)
    (folder / "log/auth.log").write_text(SSH_FAILURE)
    (folder / "sitcast.toml").touch()
    (folder / "alerts.csv").write_text("time,src_ip,dest_ip,signature\n2026-09-16 10:00,192.0.2.1,10.0.0.7,probe\n")
    (folder / "waf.csv").write_text("Seen,Backend,Score,Rule\n2026-09-16 10:00,10.0.0.7,4,injection\n")
    sitcast.assess(folder / "eve.json").write_csv(folder / "risk.csv")
    daily = pl.DataFrame({"date": pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 1, 30), eager=True)})
    for name in ("blocked.csv", "daily_counts.csv"):
        daily.with_columns(count=pl.col("date").dt.weekday()).write_csv(folder / name)
    sitcast.ingest(folder / "eve.json", store=folder / "sitcast-store")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.parametrize("line", list(commands()))
def test_a_command_runs(line):
    line = line.replace("/var/log", "log")
    if "serve" not in line:
        run = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return
    with subprocess.Popen(["bash", "-c", f"exec {line} --port 0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("http://127.0.0.1" in said for said in server.stderr)
        finally:
            server.terminate()


@pytest.mark.parametrize("guide", [guide for guide in GUIDES if blocks(guide, "python")], ids=lambda guide: guide.stem)
def test_a_guides_python_runs(guide):
    # A block that imports nothing is a fragment of sitcast's own source.
    program = "\n".join(block for block in blocks(guide, "python") if "import " in block).replace("/var/log", "log")
    prelude = "import polars\nframe = polars.read_csv('risk.csv', try_parse_dates=True)\n"
    run = subprocess.run([sys.executable, "-c", prelude + program], capture_output=True, text=True)
    assert program and run.returncode == 0, run.stderr


@pytest.mark.parametrize("guide", [guide for guide in GUIDES if blocks(guide, "toml")], ids=lambda guide: guide.stem)
def test_a_guides_config_loads(guide):
    for block in blocks(guide, "toml"):
        Path("example.toml").write_text(block)
        assert load_settings("example.toml").model_fields_set


def test_every_link_leads_somewhere():
    for guide in GUIDES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", guide.read_text("utf-8")):
            linked = guide.parent / target if target else guide
            assert linked.exists(), f"{guide.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings], (
                    guide
                )
