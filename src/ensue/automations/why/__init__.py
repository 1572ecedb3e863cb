"""A customer's timeline: every decision about them, in plain words."""
