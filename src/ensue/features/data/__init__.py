"""Calls to other systems, and the data that runs pass between them."""
