"""Writing made-up records as MEDS. An event with only a date is stamped at the end of its day."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.core.arrays import Ints
from riskops.core.timestamps import DAY
from riskops.sources.adapters.omop.vocabulary import COMMON
from riskops.synthetic.catalogue import SETTINGS, catalogue
from riskops.synthetic.chart import Chart, day_end
from riskops.synthetic.omop import RACES, atc_classes

_TIME = pa.timestamp("us")


def code_table() -> pa.Table:
    terms = catalogue().terms | {code: ("", code) for code in catalogue().unused}
    parents = atc_classes()
    return pa.table(
        {
            "code": list(terms),
            "description": [name for _, name in terms.values()],
            "parent_codes": [parents.get(code, []) for code in terms],
        }
    )


def meds_shard(chart: Chart, person: Ints) -> pa.Table:
    """`person` holds each patient's id."""
    people, events, terms = chart.people, chart.events(), catalogue().terms
    visit, code, value = events["visit"].to_numpy(), events["code"], events["value"]
    clinical = {
        "subject_id": person[chart.patient[visit]],
        "time": events["time"].cast(_TIME),
        "code": pa.array(terms).take(code),
        "numeric_value": value.cast(pa.float32(), safe=False),
        "text_value": events["text"],
        "unit": pa.array([catalogue().unit(code, people.site) for code in terms]).take(code),
        "end": events["end"].cast(_TIME),
        "table": pa.array([domain for domain, _ in terms.values()]).take(code),
        "setting": pa.array(SETTINGS.values()).take(chart.setting[visit]),
        "abnormal": pc.or_(pc.less(value, events["low"]), pc.greater(value, events["high"])),
        "event_id": np.arange(len(events), dtype=np.int32),
    }
    traits = {
        "GENDER": (["F", "M"], people.fixed["male"]),
        "RACE": ([COMMON[id_].name for id_ in RACES], people.race),
        "ETHNICITY": ([COMMON[id_].name for id_ in (38003564, 38003563)], people.hispanic),
    }
    pieces = [
        pa.table(
            {
                "subject_id": person,
                "code": pa.array([f"{trait}//{w}" for w in words]).take(which.astype(int)),
            }
        )
        for trait, (words, which) in traits.items()
    ]
    dead = np.isfinite(people.death)
    milestones = {
        "MEDS_BIRTH": (person, people.birth.astype(np.int64) * DAY),
        "ENROLLMENT//START": (person, people.entry.astype(np.int64) * DAY),
        "ENROLLMENT//END": (person, day_end(people.exit)),
        "MEDS_DEATH": (person[dead], day_end(people.death[dead])),
    }
    pieces += [
        pa.table(
            {"subject_id": who, "time": pa.array(when, _TIME), "code": pa.repeat(name, len(who))}
        )
        for name, (who, when) in milestones.items()
    ]
    shard = pa.concat_tables(
        [pa.table(clinical), *pieces], promote_options="default"
    ).combine_chunks()
    time = shard["time"].cast(pa.int64()).fill_null(-(2**62)).to_numpy()
    return shard.take(np.lexsort((time, shard["subject_id"].to_numpy())))
