"""Backtests: history replayed through a draft and through the live version, on the real engine and scratch data."""
