"""A version's sealed files: their manifest, their stored schemas and their upgrades."""
