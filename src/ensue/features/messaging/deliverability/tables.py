"""The tables of sender domains."""
