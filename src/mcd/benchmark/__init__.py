"""Runs a method on a dataset's splits, and keeps one record for each."""
