"""Applying automations, their versions and switches, and reading and controlling their runs."""
