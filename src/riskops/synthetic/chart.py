"""What a hospital writes down about a population: visits, and what is recorded at each."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from riskops.core.arrays import Bools, Floats, Ints
from riskops.core.timestamps import DAY
from riskops.synthetic.catalogue import (
    ASA,
    LISTING,
    NSQIP,
    REPORT,
    SETTINGS,
    SMOKING,
    SMOKING_ANSWERS,
    Diagnosed,
    Lab,
    catalogue,
)
from riskops.synthetic.population import STARTS, YEAR, Population

_MINUTE = 60_000_000
_SUPPLY = 180
_ILLNESS = {"age": 0.12, "frailty": 0.25, "diabetes": 0.3, "heart_failure": 0.4, "cancer": 0.5}


def day_end(days: Floats) -> Ints:
    return (np.floor(days).astype(np.int64) + 1) * DAY - 1


def _minute(days: Floats) -> Ints:
    """Never midnight, which OMOP would take for a date."""
    times = (days * 1440).astype(np.int64) * _MINUTE
    return np.where(times % DAY, times, times + _MINUTE)


class Chart:
    """Clinic visits have a date only. A stay's diagnoses are stamped when it ends."""

    def __init__(self, people: Population) -> None:
        self.people, self.rng = people, people.rng
        self._pieces: list[pa.Table] = []
        everyone = np.arange(people.size)
        rate = 1.9 * np.exp(people.score(_ILLNESS, everyone, people.exit))
        patient = np.repeat(
            everyone, 1 + self.rng.poisson(rate * (people.exit - people.entry) / YEAR)
        )
        dated = day_end(self.rng.uniform(people.entry[patient], people.exit[patient] + 1))
        parts = [(patient, dated, dated, np.full(len(patient), -1))]
        for kind, each in enumerate(people.episodes.values()):
            last = _minute(people.exit[each.patient] + 0.999)
            start, end = _minute(each.start), np.minimum(_minute(each.end), last)
            alive = start < last
            parts.append(
                (each.patient[alive], start[alive], end[alive], np.full(alive.sum(), kind))
            )
        self.patient, self.start, self.end, self.kind = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self.day = self.start / DAY
        stays = np.array([catalogue().events[name].stay > 0 for name in people.episodes])
        self.setting = np.where(self.kind < 0, 0, 1 + stays[self.kind])
        self.illness = people.score(_ILLNESS, self.patient, self.day)
        self._procedure = np.zeros(len(self.kind), np.int16)
        self._visits()
        self._chronic_care()
        self._tests()
        self._occasional_care()
        for kind, name in enumerate(people.episodes):
            event, visits = catalogue().events[name], np.flatnonzero(self.kind == kind)
            if event.finds:
                self._report(visits, event.finds)
            if event.listed:
                self._list(visits, event.then["death"][1])

    def events(self) -> pa.Table:
        """`visit`, `code` (its number), `time`, and where they apply `end`, `value` and `text`."""
        return pa.concat_tables(self._pieces, promote_options="default")

    def _add(
        self, visits: Ints, codes: Sequence[str], time: Ints | None = None, **parts: object
    ) -> None:
        """Record one of the codes, at random, at each of the visits."""
        numbers = np.array([catalogue().numbers[code] for code in codes], dtype=np.int16)
        columns = {
            "visit": visits,
            "code": numbers[self.rng.integers(len(codes), size=len(visits))],
            "time": (self.start if time is None else time)[visits],
        }
        self._pieces.append(pa.table(columns | parts))

    def _some(self, among: Bools, chance: float | Floats) -> Ints:
        return np.flatnonzero(among & (self.rng.random(len(among), np.float32) < chance))

    def _diagnose(self, visits: Ints, entry: Diagnosed) -> None:
        is_old = self.day[visits] < (self.people.site.icd9_until - 1970) * YEAR
        time = np.where(self.setting == 2, self.end, self.start)
        for chosen, codes in zip((~is_old, is_old), entry.coded, strict=True):
            self._add(visits[chosen], codes, time)

    def _prescribe(self, visits: Ints, drug: str, days: int) -> None:
        end = day_end(self.day[visits] + days - 1)
        self._add(visits, [catalogue().drugs[drug].code], end=end)

    def _visits(self) -> None:
        for setting, code in enumerate(SETTINGS):
            visits = np.flatnonzero(self.setting == setting)
            died = self.end[visits] // DAY == self.people.death[self.patient[visits]]
            status = {"text": pa.array(["Home", "Died"]).take(1 * died)} if setting else {}
            self._add(visits, [code], end=self.end[visits], **status)
        for kind, name in enumerate(self.people.episodes):
            event, visits = catalogue().events[name], np.flatnonzero(self.kind == kind)
            self._diagnose(visits, event)
            if event.procedures:
                self._add(visits, event.procedures)
                self._procedure[visits] = self._pieces[-1]["code"].to_numpy()
            for drug in event.drugs:
                self._prescribe(visits, drug, 14)
        self._diagnose(self._some(self.kind < 0, 0.6), Diagnosed(codes=catalogue().incidental))
        asked = self._some(self.kind < 0, 0.3)
        answers = pa.array(SMOKING_ANSWERS).take(self.people.smoking[self.patient[asked]])
        self._add(asked, [SMOKING], text=answers)

    def _chronic_care(self) -> None:
        people = self.people
        for name, chronic in catalogue().chronic.items():
            has = people.onset[name][self.patient] <= self.day
            chance = np.where(self.setting == 2, 0.85, 0.45) * people.site.coding
            self._diagnose(self._some(has, chance), chronic)
            for drug, share in chronic.drugs.items():
                takes = (self.rng.random(people.size) < share)[self.patient]
                self._prescribe(self._some(has & takes & (self.kind < 0), 0.8), drug, _SUPPLY)

    def _occasional_care(self) -> None:
        at_clinic = self.kind < 0
        self._diagnose(self._some(at_clinic, 0.02), Diagnosed(codes=catalogue().rare))
        for drug in catalogue().rare_drugs:
            self._prescribe(self._some(at_clinic, 0.003), drug, 30)
        for name, chronic in catalogue().chronic.items():
            if chronic.specialist:
                has = self.people.onset[name][self.patient] <= self.day
                self._add(self._some(has & at_clinic, 0.25), [chronic.specialist])

    def _report(self, scans: Ints, finding: str) -> None:
        """A scan finds the event that begins within an hour of the visit's end."""
        found = self.people.episodes[finding]
        apart = 2 * STARTS[-1]  # Lays the patients' timelines end to end.
        onsets = np.sort(found.patient * apart + found.start)
        ends = self.patient[scans] * apart + self.end[scans] / DAY
        positive = np.searchsorted(onsets, ends + 1 / 24) > np.searchsorted(onsets, ends)
        words = pa.array(["Negative", finding.replace("_", " ").capitalize()])
        self._add(scans, [REPORT], text=words.take(1 * positive))

    def _list(self, operations: Ints, years: float) -> None:
        """The ASA class, and for some a calculator's risk, are blurred views of the true hazard."""
        eve, size = day_end(self.day - 1), len(operations)
        year = np.searchsorted(STARTS, self.day[operations], side="right") - 1
        hazard = self.people.hazards["death"][self.patient[operations], year]
        judged, calculated = hazard * self.rng.lognormal(0, 1, (2, size))
        planned = pa.array(catalogue().terms).take(self._procedure[operations])
        self._add(operations, [LISTING], eve, text=planned)
        self._add(operations, [ASA], eve, value=1.0 + np.digitize(judged, [0.001, 0.01, 0.1]))
        entered = self.rng.random(size) < 0.5
        percent = (-100 * np.expm1(-years * calculated[entered])).round(2)
        self._add(operations[entered], [NSQIP], eve, value=percent)

    def census(self, person: Ints) -> pa.Table:
        """Facts about where each patient lives. The frail live in somewhat poorer places."""
        wealth = self.rng.normal(-0.3 * self.people.fixed["frailty"])
        graduates = 1 / (1 + np.exp(self.rng.normal(0.6 - 0.6 * wealth, 0.4)))
        return pa.table(
            {
                "person_id": person,
                "census_income": (70_000 * np.exp(0.4 * wealth)).round(-2),
                "census_graduates": graduates.round(2),
            }
        )

    def _tests(self) -> None:
        """Ill patients are tested more often, so a gap says something."""
        site, draws = self.people.site, {}
        keenness = site.testing * np.exp(0.5 * self.illness) * np.where(self.kind < 0, 1, 3.5)
        for name, lab in catalogue().labs.items():
            if (panel := lab.panel or name) not in draws:
                draws[panel] = self.rng.random(len(keenness), np.float32) / keenness
            if name not in site.lacks:
                self._test(name, lab, np.flatnonzero(draws[panel] < lab.tested))

    def _test(self, name: str, lab: Lab, visits: Ints) -> None:
        people, patient, day = self.people, self.patient[visits], self.day[visits]
        effects = {name: 0.9} | lab.effects
        level = effects.pop("acute", 0) * (self.kind[visits] >= 0) + people.score(
            effects, patient, day
        )
        level += self.rng.normal(0, 0.45, len(visits))
        level += lab.drifts * 5 * people.drift * (day - STARTS[0]) / YEAR
        value = lab.mean * np.exp(lab.sd * level) if lab.skewed else lab.mean + lab.sd * level
        factor = lab.si[1] if lab.si and people.site.si_units else 1
        digits = 0 if lab.mean / factor > 20 else 2
        low, high = (np.full(len(visits), round(limit / factor, 2)) for limit in lab.normal)
        value = (value.clip(None, lab.most) / factor).round(digits)
        self._add(visits, [lab.code], value=value, low=low, high=high)
