"""The routes under /resend."""
