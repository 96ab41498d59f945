"""The benchmark's tables and their splits."""
