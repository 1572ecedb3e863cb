"""Scenarios: the real engine on a scratch database, with only the clock and the transports replaced."""
