"""Rebuild the weights of the `auto` forecaster. Uses a GPU if there is one."""

import argparse
import os
from dataclasses import asdict
from pathlib import Path

import numpy as np

from sitcast.models.auto.network import WEIGHTS


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the workers, which have a core each
    import torch

    from training.fit import Plan, train

    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--start", type=Path, help="weights to fine-tune, in place of random ones")
    parser.add_argument("--workers", type=int, default=(os.cpu_count() or 1) - 1, help="processes that simulate")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    for name, default in asdict(Plan()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    options = vars(parser.parse_args())
    out, workers, device, start = (options.pop(name) for name in ("out", "workers", "device", "start"))
    np.savez_compressed(out, **train(Plan(**options), workers, device, start))


if __name__ == "__main__":
    main()
