"""Records of any kind from a CSV or XLSX file."""
