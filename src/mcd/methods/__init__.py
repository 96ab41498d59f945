"""Ways to turn training rows into a predictive distribution."""
