"""Transactions, dialects, the engine's tables and the one chain of migrations."""
