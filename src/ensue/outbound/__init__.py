"""Guarded HTTP and SMTP: the only ways out of the process."""
