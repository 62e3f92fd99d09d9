"""The conditions, drugs, labs and events that made-up patients can have: `catalogue.yaml`."""

from functools import cache, cached_property
from pathlib import Path

from riskops.core.documents import read_document
from riskops.core.frozen import Frozen
from riskops.core.validation import validate

Effects = dict[str, float]

SMOKING = "LOINC/72166-2"
SMOKING_ANSWERS = ("Never smoker", "Former smoker", "Current every day smoker")
REPORT, LISTING, ASA, NSQIP = "LOINC/19005-8", "SNOMED/183976008", "LOINC/97816-3", "Local/NSQIP"
_OBSERVATIONS = {
    SMOKING: "Tobacco smoking status",
    REPORT: "Radiology impression",
    LISTING: "Operative procedure planned",
    ASA: "ASA physical status",
    NSQIP: "NSQIP risk of death, in percent",
}
SETTINGS = {"Visit/OP": "outpatient", "Visit/ER": "emergency", "Visit/IP": "inpatient"}


class Hospital(Frozen):
    """How a site differs: in years of age, and otherwise as a ratio."""

    age: float = 0
    risk: float = 1
    coding: float = 1
    testing: float = 1
    icd9_until: int = 1970
    si_units: bool = False
    lacks: tuple[str, ...] = ()


class Drug(Frozen):
    code: str
    atc: str


class Diagnosed(Frozen):
    codes: tuple[str, ...] = ()
    icd9: tuple[str, ...] = ()
    effects: Effects = {}

    @property
    def coded(self) -> tuple[list[str], list[str]]:
        """Its codes in ICD-10 and in the years of ICD-9."""
        icd10 = [code if "/" in code else f"ICD10CM/{code}" for code in self.codes]
        return icd10, [f"ICD9CM/{code}" for code in self.icd9] or icd10


class Chronic(Diagnosed):
    share: float
    onset: float = 0.04
    """The yearly rate of new cases, as a multiple of the patient's chance of having it at entry."""
    drugs: dict[str, float] = {}
    specialty: str | None = None

    @property
    def specialist(self) -> str | None:
        return self.specialty and f"Medicare Specialty/{self.specialty}"


class Lab(Frozen):
    code: str
    unit: str
    mean: float
    sd: float
    tested: float
    normal: tuple[float, float]
    skewed: bool = False
    most: float = 1e9
    panel: str | None = None
    si: tuple[str, float] | None = None
    drifts: bool = False
    effects: Effects = {}


class Acute(Diagnosed):
    rate: float
    stay: float = 0
    listed: bool = False
    finds: str | None = None
    procedures: tuple[str, ...] = ()
    drugs: tuple[str, ...] = ()
    then: dict[str, tuple[float, float]] = {}


class Catalogue(Frozen):
    sites: dict[str, Hospital]
    drugs: dict[str, Drug]
    chronic: dict[str, Chronic]
    incidental: tuple[str, ...]
    rare: tuple[str, ...]
    rare_drugs: tuple[str, ...]
    unused: tuple[str, ...]
    labs: dict[str, Lab]
    events: dict[str, Acute]

    @cached_property
    def terms(self) -> dict[str, tuple[str, str]]:
        """Each code's domain and name."""
        terms = {code: ("visit", setting) for code, setting in SETTINGS.items()}
        diagnosed = {"incidental finding": Diagnosed(codes=self.incidental + self.rare)}
        for name, entry in (*diagnosed.items(), *self.events.items(), *self.chronic.items()):
            terms |= {code: ("condition", name) for codes in entry.coded for code in codes}
            terms |= dict.fromkeys(getattr(entry, "procedures", ()), ("procedure", name))
        terms |= {drug.code: ("drug", name) for name, drug in self.drugs.items()}
        terms |= {lab.code: ("measurement", name) for name, lab in self.labs.items()}
        seen = {c.specialist: "specialist" for c in self.chronic.values() if c.specialist}
        return terms | {
            code: ("observation", name) for code, name in (_OBSERVATIONS | seen).items()
        }

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {code: number for number, code in enumerate(self.terms)}

    def unit(self, code: str, site: Hospital) -> str | None:
        lab = next((lab for lab in self.labs.values() if lab.code == code), None)
        if lab is None:
            return None
        return lab.si[0] if lab.si and site.si_units else lab.unit


@cache
def catalogue() -> Catalogue:
    return validate(Catalogue, read_document(Path(__file__).with_suffix(".yaml")))
