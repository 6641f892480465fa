"""A backtest's leaderboard as text, the same in the terminal and on the page."""

from collections.abc import Callable

import polars as pl

from sitcast.core.history import Floats


def board_cells(board: pl.DataFrame, levels: Floats, *, narrow: bool = False) -> tuple[list[str], list[list[str]]]:
    """`narrow` leaves out the two columns that others all but repeat."""
    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "relative_loss": ("rel. loss", "{:.3f}".format),
        "quantile_loss": ("q. loss", _figure),
        **{name: (name.upper(), _figure) for name in ("mase", "mae", "rmse", "mse", "mre")},
        "coverage": (f"in {100 * (levels[-1] - levels[0]):.4g}%", "{:.0%}".format),
        "seconds": ("CPU s", "{:.2f}".format),
    }
    if narrow:
        del columns["quantile_loss"], columns["mse"]
    rows = []
    for row in board.iter_rows(named=True):
        cells = ["-" if row[name] is None else spell(row[name]) for name, (_, spell) in columns.items()]
        rows.append([row["model"], "failed" if row["status"] == "failed" else cells[0], *cells[1:]])
    return ["model", *(title for title, _ in columns.values())], rows


def _figure(value: float) -> str:
    return f"{value:.0f}" if 100 <= value < 1e6 else f"{value:#.3g}".replace("e+0", "e").replace("e+", "e")
