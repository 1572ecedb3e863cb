"""Polling. A poller arms its triggers with `arming.arm_polls`, and its errand hands a `fetch` to `rounds.poll`."""
