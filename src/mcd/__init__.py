"""Monte Carlo dropout, after Gal & Ghahramani (2016)."""

__version__ = "0.1.0"
