"""How a route is declared: its permission, its caller, and exact JSON in and out. Features and `api` build on it."""
