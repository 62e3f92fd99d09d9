"""The sealed files have a manifest and a schema of their own, and no default can change them."""

import json
import tarfile

import jsonschema
import pytest
from support import ROOT, patients, settings, write_spec

import riskops
from riskops.artifact.bundle import Bundle
from riskops.artifact.documents import DOCUMENTS, MANIFEST
from riskops.artifact.schemas import SCHEMA_FILE, written_schema
from riskops.artifact.upgrades.format_1 import resolve_spec
from riskops.registry.client import Registry
from riskops.spec import Spec, hyperparameters
from riskops.spec.shipped import shipped


@pytest.fixture
def bundle(tmp_path):
    patients(400, seed=1).to_csv(tmp_path / "site.csv", index=False)
    text = "data: {missing: ['?']}\nvalidation: {external: {other: {table: site.csv}}}"
    riskops.train(write_spec(tmp_path, text, patients(400)))
    return riskops.load("test/1").bundle


def test_the_classes_still_write_the_stored_schema():
    """If this fails, see "Changing what is stored" in docs/contributing.md."""
    assert json.loads(written_schema()) == json.loads(SCHEMA_FILE.read_text())


def test_a_new_version_has_a_manifest_and_every_key(bundle):
    documents = {name: json.loads(bundle.files[name]) for name in DOCUMENTS}
    jsonschema.validate(documents, json.loads(SCHEMA_FILE.read_text()))
    assert documents[MANIFEST]["files"].keys() == bundle.files.keys() - {MANIFEST}
    spec = documents["spec.json"]
    assert (spec["calibration"], spec["monitoring"]["least_shift"]) == ("auto", 0.15)
    assert spec["algorithm"][0]["search"]["penalty"]["high"] == 0.3
    assert spec["validation"]["external"]["other"]["missing"] == ["?"]


def test_a_new_default_does_not_change_a_sealed_version(bundle, monkeypatch):
    narrower = hyperparameters.Hyperparameter(0.002, (0.0, 1e6), (1e-3, 0.01), log=True)
    monkeypatch.setitem(hyperparameters.HYPERPARAMETERS["linear"], "penalty", narrower)
    assert Bundle(bundle.files).spec.algorithm[0].space["penalty"].high == 0.3
    assert riskops.reproduce("test/1").evidence_matches


def test_a_newer_format_and_a_false_manifest_are_refused(bundle):
    manifest = json.loads(bundle.files[MANIFEST])
    newer = Bundle(bundle.files | {MANIFEST: json.dumps(manifest | {"format": 99}).encode()})
    with pytest.raises(riskops.RiskopsError, match=r"format 99.*Upgrade riskops"):
        _ = newer.model
    with pytest.raises(riskops.RiskopsError, match="cannot read these files"):
        Registry(settings()).register(Bundle(bundle.files | {"report.html": b"another"}))


@pytest.mark.parametrize("name", shipped())
def test_a_resolved_spec_means_what_its_author_wrote(name):
    spec = riskops.check(shipped()[name])
    sealed = Spec.model_validate_json(spec.resolved().model_dump_json())
    assert sealed.fingerprint() == spec.fingerprint()
    for stated, resolved in zip(spec.algorithm, sealed.algorithm, strict=True):
        assert list(stated.space.items()) == list(resolved.space.items())
        assert stated.stops_early == resolved.stops_early
        searched = {key: span.ends[0] for key, span in stated.space.items()}
        assert stated.settings(searched) == resolved.settings(searched)
    for site, stated in spec.validation.external.items():
        there, here = spec.at(stated), sealed.at(sealed.validation.external[site])
        sections = {"data", "cohort", "concepts"}
        assert there.model_dump(include=sections) == here.model_dump(include=sections)


def test_the_specs_of_the_first_release_upgrade_to_whole_ones():
    """The archive holds each shipped spec of 0.1.0 as that release sealed it and as it read it."""
    schema = json.loads(SCHEMA_FILE.read_text())
    with tarfile.open(ROOT / "tests/artifact/0.1.0-specs.tar.xz") as archive:
        pairs = json.load(archive.extractfile("specs.json"))
    assert len(pairs) > 15
    for sealed, as_read in pairs:
        resolve_spec(sealed)
        jsonschema.validate({"spec.json": sealed}, schema)
        for section in as_read.keys() - {"algorithm", "validation"}:
            assert holds(sealed[section], as_read[section]), section
        spec = Spec.model_validate(sealed)
        assert spec.resolved().model_dump() == spec.model_dump()


def holds(upgraded, old):
    """Whether all that the old value says is still said. Later releases add keys."""
    if isinstance(old, dict):
        return all(holds(upgraded[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(upgraded) and all(map(holds, upgraded, old))
    return upgraded == old
