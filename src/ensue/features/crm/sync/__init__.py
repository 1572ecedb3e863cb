"""Two-way sync between two CRM connections."""
