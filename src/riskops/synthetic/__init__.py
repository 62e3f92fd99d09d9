"""A seed in; made-up hospital records with a known true risk out."""
