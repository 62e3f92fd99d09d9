"""Made-up patients, their true hazards, and the events that befall them. Times are in days."""

from dataclasses import dataclass

import numpy as np

from riskops.core.arrays import Floats, Ints
from riskops.synthetic.catalogue import Effects, Hospital, catalogue

YEAR = 365.25
YEARS = np.arange(2008, 2026)
STARTS = np.array([f"{year}" for year in (*YEARS, YEARS[-1] + 1)], "datetime64[D]").astype(float)
_GENERATIONS = 3


@dataclass(frozen=True)
class Episodes:
    """Events of one kind."""

    patient: Ints
    start: Floats
    end: Floats


class Population:
    """`drift` is the yearly change in the log of every hazard, and in how some labs read."""

    def __init__(self, size: int, site: Hospital, drift: float, rng: np.random.Generator) -> None:
        self.size, self.site, self.drift, self.rng = size, site, drift, rng
        self.entry = np.floor(rng.uniform(STARTS[0] - 4 * YEAR, STARTS[-2], size)).clip(STARTS[0])
        self.exit = np.floor(self.entry + 30 + rng.exponential(22 * YEAR, size)).clip(
            None, STARTS[-1] - 1
        )
        self.birth = np.floor(self.entry - YEAR * rng.normal(53 + site.age, 16, size).clip(16, 90))
        self.race = rng.choice(3, size, p=[0.68, 0.17, 0.15])
        self.hispanic = rng.random(size) < 0.14
        self.smoking = rng.choice(3, size, p=[0.58, 0.25, 0.17])
        self.fixed: dict[str, np.ndarray] = {
            name: rng.normal(size=size) for name in ("frailty", *catalogue().labs)
        }
        self.fixed |= {"male": 1.0 * (rng.random(size) < 0.48), "smoker": 1.0 * (self.smoking == 2)}
        self.onset: dict[str, Floats] = {}
        everyone = np.arange(size)
        for name, chronic in catalogue().chronic.items():
            odds = (
                chronic.share
                / (1 - chronic.share)
                * np.exp(self.score(chronic.effects, everyone, self.entry))
            )
            share = odds / (1 + odds)
            later = self.entry + rng.exponential(YEAR, size) / (share * chronic.onset + 1e-12)
            self.onset[name] = np.where(rng.random(size) < share, -np.inf, later)
        self.hazards = {name: self._hazards(name) for name in catalogue().events}
        self.episodes = self._episodes()
        deaths = self.episodes.pop("death")
        self.death = np.full(size, np.inf)
        np.minimum.at(self.death, deaths.patient, np.floor(deaths.start))
        self.exit = np.minimum(self.exit, self.death)

    def trait(self, name: str, patient: Ints, day: Floats) -> Floats:
        if name == "age":
            return np.asarray((day - self.birth[patient]) / YEAR / 10 - 6)
        if name in self.onset:
            return np.asarray(self.onset[name][patient] <= day, float)
        return np.asarray(self.fixed[name][patient])

    def score(self, effects: Effects, patient: Ints, day: Floats) -> Floats:
        total = np.zeros(np.broadcast_shapes(patient.shape, day.shape))
        for name, effect in effects.items():
            total += effect * self.trait(name, patient, day)
        return total

    def _hazards(self, name: str) -> Floats:
        """For each patient and calendar year, from the patient's state as that year begins."""
        event = catalogue().events[name]
        score = self.score(event.effects, np.arange(self.size)[:, None], STARTS[None, :-1])
        score += self.drift * (YEARS - YEARS[0])
        return np.asarray(event.rate * self.site.risk * np.exp(score))

    def _episodes(self) -> dict[str, Episodes]:
        rng, found = self.rng, []
        for name, hazards in self.hazards.items():
            cells = np.repeat(np.arange(hazards.size), rng.poisson(hazards.clip(0, 6)).ravel())
            patient, year = np.divmod(cells, len(YEARS))
            found.append(
                (name, self._stays(name, patient, rng.uniform(STARTS[year], STARTS[year + 1])))
            )
        latest = found
        for _ in range(_GENERATIONS):
            latest = [
                (sequel, self._sequels(earlier, sequel, *rule))
                for name, earlier in latest
                for sequel, rule in catalogue().events[name].then.items()
            ]
            found = found + latest
        return {
            name: Episodes(
                *(
                    np.concatenate([getattr(each, part) for kind, each in found if kind == name])
                    for part in ("patient", "start", "end")
                )
            )
            for name in self.hazards
        }

    def _sequels(self, earlier: Episodes, name: str, days: float, years: float) -> Episodes:
        """Death may come during a stay. Anything else comes after it."""
        year = np.searchsorted(STARTS, earlier.start, side="right") - 1
        chance = -np.expm1(-years * self.hazards[name][earlier.patient, year])
        hit = self.rng.random(len(chance)) < chance
        origin = (earlier.start + 1 if name == "death" else earlier.end + 0.01)[hit]
        return self._stays(
            name, earlier.patient[hit], origin + days * self.rng.random(len(origin)) ** 2
        )

    def _stays(self, name: str, patient: Ints, start: Floats) -> Episodes:
        seen = (start >= self.entry[patient]) & (start < self.exit[patient] + 1)
        patient, start = patient[seen], start[seen]
        length = self.rng.gamma(3, (catalogue().events[name].stay or 0.15) / 3, len(start))
        return Episodes(
            patient, start, start + 0.05 + length * np.exp(0.2 * self.fixed["frailty"][patient])
        )
