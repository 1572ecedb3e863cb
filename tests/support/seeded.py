"""Settings for the property-based tests of parsers. `make fuzz` multiplies their examples."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples):
    examples *= int(os.environ.get("FUZZ_TIMES", "1"))
    return settings(derandomize=True, deadline=None, max_examples=examples, suppress_health_check=list(HealthCheck))
