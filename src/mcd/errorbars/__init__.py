"""Checked intervals on one's own table: what `mcd fit` and `mcd predict` do."""
