"""Every model, by name. A model's module is imported when it is first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module

from sitcast.core.errors import SitcastError
from sitcast.models.base import Model
from sitcast.models.settings import configure


@dataclass(frozen=True)
class Entry:
    place: str  # "module:Class"
    summary: str
    preset: Mapping[str, object] = field(default_factory=dict)


MODELS = {
    "auto": Entry("sitcast.models.auto:Auto", "the default: pretrained on simulated security series"),
    "naive": Entry("sitcast.models.baselines:Naive", "the last known value"),
    "seasonal-naive": Entry("sitcast.models.baselines:SeasonalNaive", "the value a day or a week ago"),
    "recent-quantiles": Entry("sitcast.models.baselines:RecentQuantiles", "the quantiles of recent values"),
}
BASELINES = ("naive", "seasonal-naive", "recent-quantiles")


def get_model(name: str, /, seed: int = 0, **settings: object) -> Model:
    """The named model. Settings may be text, as typed after `--set`; a model with nothing random ignores the seed."""
    entry = MODELS.get(str(name).strip().lower().replace("_", "-"))
    if entry is None:
        raise SitcastError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    module, kind = entry.place.split(":")
    model: Model = configure(getattr(import_module(module), kind), name, seed, {**entry.preset, **settings})
    return model
