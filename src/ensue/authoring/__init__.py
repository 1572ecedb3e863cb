"""The tools with which a model builds automations. They know no protocol: `tools.py` is what a door uses."""
