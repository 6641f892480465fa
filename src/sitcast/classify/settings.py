"""The rows that a user adds to the table."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from sitcast.classify.kinds import End, Outcome, Stage
from sitcast.core.settings import Section, Texts


def _plain(value: object) -> object:
    """So that "Command_And_Control" can be pasted from a rule."""
    return value.strip().lower().replace("_", " ").replace("-", " ") if isinstance(value, str) else value


class EvidenceRule(Section):
    """What the alerts with one of these signatures, or one of these tags, mean."""

    signature: Texts = ()
    tag: Texts = ()  # a word or phrase in the category or the log's tags
    outcome: Annotated[Outcome, BeforeValidator(_plain)]
    stage: Annotated[Stage | None, BeforeValidator(_plain)] = None
    about: Annotated[End, BeforeValidator(_plain)] | None = None
    name: str | None = None  # as a story tells it

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.signature or self.tag):
            raise ValueError("give a signature or a tag")
        if self.stage is None and self.outcome in ("success", "weak sign"):
            raise ValueError('give the stage too, such as "command and control"')
        return self
