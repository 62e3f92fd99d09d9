"""`monitoring`: how the served model is watched."""

import re
from datetime import timedelta
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo

from riskops.core.durations import DAY, Duration
from riskops.core.frozen import Frozen
from riskops.core.settings import ENVIRONMENT_VARIABLE
from riskops.spec.fields import locate, one_or_many

_OPEN_SCHEMES = r"(https?|jsons?|mailtos?)://"
_HOLDS_A_TOKEN = r"hooks\.slack\.com|webhook\.office\.com|[?&](sig|token|key|pass|secret)="
_PLAIN_WORD = r"[A-Za-z]?[a-z]{0,14}\d{0,2}|"


def _not_zero(span: timedelta) -> timedelta:
    if not span:
        raise ValueError("It must be longer than zero.")
    return span


def _may_hold_a_token(url: str) -> bool:
    """Whether anything typed after the host is more than plain words. A variable is none."""
    if not (typed := ENVIRONMENT_VARIABLE.sub("", url)):
        return False
    parts = urlsplit(typed)
    is_open = re.match(_OPEN_SCHEMES, url) or url.startswith("${")
    rest = f"{parts.netloc * (not is_open)}/{parts.path}/{parts.query}/{parts.fragment}"
    words = re.split(r"[-_./=&@,:#]", rest)
    return bool(parts.password) or not all(re.fullmatch(_PLAIN_WORD, word) for word in words)


def _destination(url: str, info: ValidationInfo) -> str:
    if not url.startswith("${") and "://" not in url:
        raise ValueError("Write a URL, such as https://example.org/hook, or `${VAR}`.")
    is_secret = not re.match(_OPEN_SCHEMES, url) or re.search(_HOLDS_A_TOKEN, url)
    is_sealed = info.mode == "json"  # What an earlier release sealed must still open.
    if (is_secret and not ENVIRONMENT_VARIABLE.search(url)) or (
        not is_sealed and _may_hold_a_token(url)
    ):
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
    outcomes: Literal["log", "source", "none"] = Field(
        "log",
        description="With `source`, outcomes that were not sent are read from `data`. With `none`, "
        "their absence raises no alert.",
    )
    outcome_delay: Duration = Field(
        7 * DAY, description="How long after its window closes an outcome may take to arrive."
    )
    retrain: bool = Field(
        False, description="Register a retrained version when a calibration alert opens."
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
