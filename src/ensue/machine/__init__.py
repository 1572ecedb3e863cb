"""Decides what a run does next: `advance(plan, state, signal, now)`. No I/O and no clock."""
