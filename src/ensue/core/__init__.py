"""Workspaces, access, subjects and their zones, connections and secrets, and records with their history."""
