"""Intake, timers, dispatch, effects, retries and group commit. It is handed the catalog and names no feature."""
