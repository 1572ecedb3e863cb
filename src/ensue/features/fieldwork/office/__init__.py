"""What the office does: tags, tasks, notes, staff notices and review requests."""
