"""Ways in from outside: webhooks, web services, forms, chat, polling, and the pages that answer a wait."""
