"""Brakes: past a limit, effects are held until a person releases or discards them."""
