"""The areas of the product. Each has declarations, tables, services, actions and routes, and may call earlier ones."""
