"""The hosted pages: forms, chat, and answering a waiting step. They need no script."""

from ensue.routing.pages import Pages

render = Pages(__name__).render
