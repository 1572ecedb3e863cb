"""The hosted pages: forms, chat, and answering a waiting step. They need no script."""
