"""Hydra's config groups, reached as pkg://mcd.configs."""
