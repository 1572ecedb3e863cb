"""Text messages, and what comes in from customers: texts, emails and calls."""
