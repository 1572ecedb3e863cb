"""The expr-lang implementation: text becomes tokens, then a tree, then closures that run against a frame."""
