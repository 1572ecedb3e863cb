"""Service businesses: leads, estimates, jobs and reviews, and the messages and calls about them."""
