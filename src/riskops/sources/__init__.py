"""Files and databases in; Arrow tables out."""
