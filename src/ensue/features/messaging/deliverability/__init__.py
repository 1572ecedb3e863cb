"""Sender domains, DKIM, and the bounces and complaints that providers report."""
