"""The methods that MC dropout is compared with. docs/baselines.md describes them."""
