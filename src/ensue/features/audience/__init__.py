"""Who the contacts are and what they have agreed to: segments, topics, suppressions, imports and erasure."""
