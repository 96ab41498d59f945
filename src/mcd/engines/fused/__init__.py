"""The CPU engine: a whole fit in one compiled call."""
