"""Files and data frames as Arrow tables, and reading their cells as numbers, dates or text."""
