"""The Model Context Protocol door. The SDK is slow to import, so nothing imports these modules before use."""
