"""Importing contacts from CSV and XLSX, and exporting them."""
