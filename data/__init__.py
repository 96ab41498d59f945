"""Bundled tables and published figures; README.md has their credits."""
