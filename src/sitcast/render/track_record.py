"""The verdict on a site's forecast, in words. The terminal, the report and the dashboard share them."""

from dataclasses import dataclass
from typing import Any

from sitcast.core.phrases import percent

_VERDICTS = {
    "skilled": ("Yes", "calm", "On this network, the forecast has shown skill."),
    "no skill": ("Only as the usual range", "elevated", "On this network, the forecast has shown no clear skill."),
    "unreliable": ("No", "high", "On this network, the forecast's ranges have often been wrong."),
    "too early": ("Too early to say", "unknown", "The forecast is untested here until it has run for a week."),
}


@dataclass(frozen=True)
class Belief:
    headline: str
    tone: str  # a level's name, for its colour
    sentence: str
    evidence: str
    question: str = "Has the forecast earned belief?"


def belief(record: dict[str, Any] | None) -> Belief:
    if record is None:
        return Belief(*_VERDICTS["too early"], evidence="")
    evidence = f"Over its last {record['forecasts']} forecasts, {percent(record['in_range'])} of values fell in the 80%"
    rule, gain = f"the better of two simple rules ({record['rival']})", record["skill"][record["rival"]]
    if gain is None:
        comparison = f"{rule} made no error at all"
    elif abs(gain) < 0.005:
        comparison = f"its error was the same as that of {rule}"
    else:
        comparison = f"its error was {percent(abs(gain))} {'lower' if gain > 0 else 'higher'} than that of {rule}"
        if gain > 0 and record["verdict"] == "no skill":
            comparison += ", a lead too small or too uneven to count"
    return Belief(*_VERDICTS[record["verdict"]], evidence=f"{evidence} range, and {comparison}.")
