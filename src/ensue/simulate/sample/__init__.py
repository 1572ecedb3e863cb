"""The fictional business that `ensue demo` serves."""
