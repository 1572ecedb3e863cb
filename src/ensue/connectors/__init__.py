"""One outside service each: its wire format and its errors. They know no table and no run."""
