"""The parts of a dropout model. Each answers one question; docs/extending.md adds to them."""
