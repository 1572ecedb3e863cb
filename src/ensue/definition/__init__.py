"""The automation document: reading it, validating it and compiling it to a plan. No I/O."""
