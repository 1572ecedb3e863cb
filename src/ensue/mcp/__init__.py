"""The Model Context Protocol door. Only `door.py` may be imported without paying for the SDK."""
