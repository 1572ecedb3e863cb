"""Email: composing it, consent, sending it, and the test inbox."""
