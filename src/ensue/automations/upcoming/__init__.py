"""What is about to be sent, charged or cancelled, and stepping in on it."""
