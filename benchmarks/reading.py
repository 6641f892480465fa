"""Times whole-process `sitcast inspect` on each format, beside jq, DuckDB or a Python regex loop.

python -m benchmarks.reading [--formats suricata-eve,sshd] [--sizes 1MB,1GB] [--eve-size 3GB] [--seed 0]
"""

import argparse
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import reading_fields, reading_inputs, reading_peers
from benchmarks.markdown import print_rows

SITCAST = [sys.executable, "-m", "sitcast"]
OPTIONS = ["--tz", "Europe/Berlin", "--year", "2025"]
JQ = 'reduce (inputs | select(.event_type == "alert")) as $alert (0; . + 1)'
DUCKDB = "import duckdb, sys; print(duckdb.execute(sys.argv[1], {'path': sys.argv[2]}).fetchone()[0])"
USUAL_EVE = "suricata-eve-2%"  # as sensors write it; "suricata-eve" has 20% alerts
UNITS = {"KB": 10**3, "MB": 10**6, "GB": 10**9}


def size_of(text: str) -> int:
    return int(float(text[:-2]) * UNITS[text[-2:].upper()])


def run(command: list[str], repeats: int = 1) -> tuple[float, float, str]:
    """The best time in seconds, the peak memory in MB, and the output."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"failed: {' '.join(command)}")
        results.append((time.perf_counter() - start, usage.ru_maxrss / 1024, output))
    return min(results)


def timed_on_slice(command: list[str], path: Path, most: int, repeats: int) -> tuple[float, str]:
    """A slow peer reads only the start of a large file, and its time is scaled up."""
    size = path.stat().st_size
    if size <= most * 1.1:
        return run([*command, str(path)], repeats)[0], ""
    part = path.with_name("slice")
    with path.open("rb") as file:
        part.write_bytes(file.read(most) + file.readline())
    return run([*command, str(part)])[0] * size / part.stat().st_size, "*"


def measure(format: str, size: str, folder: Path, arguments: argparse.Namespace) -> list[list[str]]:
    path = folder / "input.log"
    # In a process of its own, because a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
        writer.submit(reading_inputs.write, path, format, size_of(size), arguments.seed).result()
    os.sync()  # or writing it out would take a core from whichever program runs first
    same_fields = format in reading_fields.FIELDS
    repeats = arguments.repeats if size_of(size) <= (3 * 10**9 if same_fields else 10**7) else 1
    seconds, memory, output = run([*SITCAST, "inspect", str(path), "--json", *OPTIONS], repeats)
    found = json.loads(output)
    if found["rejected"] or not found["alerts"]:
        raise SystemExit(f"{format} was misread: {output[:500]}")
    peer, most = [sys.executable, "-P", reading_peers.__file__, format], size_of(arguments.slice)
    if format in reading_peers.LOOPS:
        peers = {"regex loop": timed_on_slice(peer, path, most, repeats)}
    elif same_fields:
        theirs, _, counted = run([sys.executable, "-c", DUCKDB, reading_fields.query(format), str(path)], repeats)
        if int(counted.split()[-1]) != found["alerts"] + found["merged"]:
            raise SystemExit(f"{format}: DuckDB finds {counted.strip()} alerts, and sitcast {found['alerts']}")
        peers = {"DuckDB, same fields": (theirs, "")}
    else:
        peers = {"DuckDB": (run([*peer, str(path)], repeats)[0], "")}
    if format == "suricata-eve" and shutil.which("jq"):
        peers["jq"] = timed_on_slice(["jq", "-n", JQ], path, most, repeats)
    alerts = f"{found['alerts']:,}"
    ours = [format, size, alerts, f"{seconds:.2f}", f"{memory:.0f}"]
    rows = [[*ours, name, f"{theirs:.2f}{mark}", f"{theirs / seconds:.2f}"] for name, (theirs, mark) in peers.items()]
    if size == arguments.eve_size and format == USUAL_EVE:
        seconds, memory, _ = run([*SITCAST, "report", str(path), "-o", str(folder / "report.html"), *OPTIONS])
        rows.append([f"{format}, `report`", size, alerts, f"{seconds:.2f}", f"{memory:.0f}", "", "", ""])
    return rows


def measurements(arguments: argparse.Namespace) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for format in arguments.formats.split(","):
            sizes = [*arguments.sizes.split(","), arguments.eve_size if format == USUAL_EVE else ""]
            for size in dict.fromkeys(filter(None, sizes)):
                yield from measure(format, size, Path(folder), arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--formats", default=",".join(reading_inputs.LINES), help="default: %(default)s")
    parser.add_argument("--sizes", default="1MB,1GB")
    parser.add_argument(
        "--eve-size", default="3GB", help="a further size for the usual eve.json, also for `report`; '' for none"
    )
    parser.add_argument("--slice", default="50MB", help="the most that jq and the regex loops read")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each short measurement; the best counts")
    parser.add_argument("--folder", type=Path, help="where the inputs are written, one at a time")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    header = ["Format", "Size", "Alerts", "sitcast, s", "Peak MB", "Peer", "Peer, s", "Peer ÷ sitcast"]
    print_rows(header, measurements(arguments), ["---", "--:", "--:", "--:", "--:", "---", "--:", "--:"])
    print(f"\\* Timed on the file's first {arguments.slice} and scaled up.")


if __name__ == "__main__":
    main()
