"""The types that declare an action, event or gate, and what comes of an action. No I/O."""
