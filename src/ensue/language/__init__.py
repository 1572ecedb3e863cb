"""Expressions, templates, rules, durations, schedules, money and the exact JSON codec. No I/O and no clock."""
