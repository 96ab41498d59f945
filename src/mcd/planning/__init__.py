"""The library's edge: YAML and overrides go in, plain values come out, and Hydra stays here."""
