"""Every model, by name. A model's module is imported when it is first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name

from sitcast.core.errors import SitcastError
from sitcast.models.base import Model
from sitcast.models.settings import configure, setting_name, settings_of


@dataclass(frozen=True)
class Entry:
    place: str  # "module:Class"
    summary: str
    preset: Mapping[str, object] = field(default_factory=dict)


_ELMAN, _SVR = "sitcast.models.elman.model:Elman", "sitcast.models.svr.model:Svr"
_AS_PRINTED = {"log": False, "blend": False}

MODELS = {
    "auto": Entry("sitcast.models.auto:Auto", "the default: pretrained on simulated security series"),
    "naive": Entry("sitcast.models.baselines:Naive", "the last known value"),
    "seasonal-naive": Entry("sitcast.models.baselines:SeasonalNaive", "the value a day or a week ago"),
    "recent-quantiles": Entry("sitcast.models.baselines:RecentQuantiles", "the quantiles of recent values"),
    "mean": Entry("sitcast.models.mean:Mean", "the training mean, calibrated like the papers' models"),
    "ga-elman": Entry(_ELMAN, "paper 1: an Elman network started by a genetic algorithm"),
    "ga-elman-paper": Entry(
        _ELMAN, "ga-elman as printed", {**_AS_PRINTED, "elites": "adaptive", "early_stopping": False}
    ),
    "elman": Entry(_ELMAN, "an Elman network started at random", {"search": "none"}),
    "random-search-elman": Entry(_ELMAN, "an Elman network from the best of many random starts", {"search": "random"}),
    "bp": Entry(_ELMAN, "a feed-forward back-propagation network", {"search": "none", "context": False}),
    "rbf": Entry("sitcast.models.rbf:Rbf", "a radial basis function network"),
    "cmaes-svr": Entry(_SVR, "paper 2: support vector regression on accumulated values, tuned by CMA-ES"),
    "cmaes-svr-paper": Entry(
        _SVR,
        "cmaes-svr as printed, on one running sum",
        {**_AS_PRINTED, "accumulation": "literal", "lags": 3, "budget": 700, "tolerance": 1e-5},
    ),
    "svr": Entry(_SVR, "untuned support vector regression", {"search": "none", "lags": 3, "accumulation": "none"}),
    "pso-svr": Entry(_SVR, "SVR tuned by a particle swarm", {"search": "pso"}),
    "ga-svr": Entry(_SVR, "SVR tuned by a genetic algorithm", {"search": "ga"}),
    "sa-svr": Entry(_SVR, "SVR tuned by simulated annealing", {"search": "sa"}),
    "random-search-svr": Entry(_SVR, "SVR tuned by random search", {"search": "random"}),
}
BASELINES = ("naive", "seasonal-naive", "recent-quantiles")
SIMPLE_MODEL = "recent-quantiles"  # stands in where a history is short
FEWEST_FOR_ANY = 3  # known values, below which there is no forecast


def get_model(name: str, /, seed: int = 0, **settings: object) -> Model:
    """The named model. Settings may be text, as typed after `--set`; a model with nothing random ignores the seed."""
    entry = _entry(name)
    model: Model = configure(resolve_name(entry.place), name, seed, {**entry.preset, **settings})
    return model


def has_setting(name: str, key: str) -> bool:
    return setting_name(key) in settings_of(resolve_name(_entry(name).place))


def _entry(name: str) -> Entry:
    entry = MODELS.get(str(name).strip().lower().replace("_", "-"))
    if entry is None:
        raise SitcastError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    return entry
