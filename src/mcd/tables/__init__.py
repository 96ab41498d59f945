"""Reads people's own tables and turns their columns into numbers."""
