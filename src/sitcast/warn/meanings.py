"""What the alerts of a surge are, in the terms that its title, its responses and the decision to page need."""

import polars as pl

from sitcast.classify import kinds
from sitcast.classify.rules import RULE, classify
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import OUTBOUND

IS_LOGIN_ATTEMPT = pl.col("kind").is_in([kinds.FAILED_LOGIN.name, kinds.GUESSING.name])
IS_HARMLESS = pl.col("outcome").is_in(["routine", "finding"]) | (pl.col("kind") == kinds.DECOY.name)
# A rule on malware traffic shows nothing of a host that is merely probed for that malware.
_IS_ABOUT_HOST = (
    pl.when(about="client")
    .then(pl.col("service") == OUTBOUND)
    .otherwise((pl.col("about") == "sender") == pl.col("at_source"))
)
IS_SIGN = pl.col("outcome").is_in(["success", "weak sign"]) & _IS_ABOUT_HOST


def with_meanings(site: Assessment, cells: pl.DataFrame) -> pl.DataFrame:
    """Adds each cell's `kind`, `stage`, `outcome` and `about`."""
    return cells.join(classify(cells.lazy(), site.site.evidence), on=RULE, how="left", nulls_equal=True)
