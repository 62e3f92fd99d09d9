"""`monitoring`: how the served model is watched."""

import re
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from riskops.core.durations import DAY, Duration
from riskops.core.frozen import Frozen
from riskops.core.settings import ENVIRONMENT_VARIABLE
from riskops.spec.fields import locate, one_or_many

_OPEN_SCHEMES = r"(https?|jsons?|mailtos?)://"
_HOLDS_A_TOKEN = r"hooks\.slack\.com|webhook\.office\.com|[?&](sig|token|key|pass|secret)="


def _not_zero(span: timedelta) -> timedelta:
    if not span:
        raise ValueError("It must be longer than zero.")
    return span


def _destination(url: str) -> str:
    if not url.startswith("${") and "://" not in url:
        raise ValueError("Write a URL, such as https://example.org/hook, or `${VAR}`.")
    is_secret = not re.match(_OPEN_SCHEMES, url) or re.search(_HOLDS_A_TOKEN, url)
    if is_secret and not ENVIRONMENT_VARIABLE.search(url):
        raise ValueError("A spec is stored with the model. Write `${VAR}` for a URL with a token.")
    return str(locate(url))


PositiveDuration = Annotated[Duration, AfterValidator(_not_zero)]
Destination = Annotated[str, AfterValidator(_destination)]


class Monitoring(Frozen):
    every: PositiveDuration = Field(DAY, description="How often `watch` and `up` run the monitor.")
    window: PositiveDuration = Field(
        7 * DAY, description="How long a window with few rows keeps accumulating them."
    )
    notify: Annotated[tuple[Destination, ...], one_or_many(str)] = Field(
        (), description="Where alerts go, as URLs or `${VAR}`."
    )
    outcomes: Literal["log", "source"] = Field(
        "log", description="With `source`, outcomes that were not sent are read from `data`."
    )
    silence: PositiveDuration | None = Field(
        None, description="The longest time without a prediction. By default it is learned."
    )
    least_shift: float = Field(
        0.15, gt=0, description="The minimum effect size for a drift alert, in standard deviations."
    )
    least_miscalibration: float = Field(
        1.2,
        gt=1,
        description="The minimum ratio between observed and expected events, either way, for an "
        "alert.",
    )
