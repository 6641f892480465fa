"""What the user can set about a search cluster as a source: `[[opensearch]]`."""

from datetime import timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from sitcast.core.endpoints import HttpLogin, Name, Url, distinct_names
from sitcast.core.grid import DAY
from sitcast.core.secrets import Secret
from sitcast.core.settings import Duration, Moment, OneOrMany, Texts, Zone


class OpenSearchSettings(HttpLogin):
    name: Name = "opensearch"  # the store knows by this what it has read
    url: Url
    api_key: Secret | None = None
    index: Texts = Field(("wazuh-alerts-*",), min_length=1)
    time_field: str = "@timestamp"
    query: str | None = None
    since: Moment | None = None
    late: Duration = Field(DAY, ge=timedelta(0))
    interval: Duration = Field(timedelta(seconds=5), gt=timedelta(0))
    site: str | None = None
    sensor: str | None = None
    tz: Zone | None = None
    clock_offset: Duration = timedelta(0)

    @model_validator(mode="after")
    def _has_one_login(self) -> Self:
        if self.api_key and (self.token or self.password):
            raise ValueError("give one of api_key, token and password")
        return self


Clusters = Annotated[tuple[OpenSearchSettings, ...], OneOrMany, AfterValidator(distinct_names)]
