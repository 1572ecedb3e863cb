"""Builds the catalog and the engine from the features, a clock and transports."""
