"""Moving in from Resend. The command line reads the account, and the server takes it in, a batch at a time."""
