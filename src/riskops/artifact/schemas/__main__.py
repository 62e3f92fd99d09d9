from riskops.artifact.schemas import SCHEMA_FILE, written_schema

SCHEMA_FILE.write_text(written_schema())
