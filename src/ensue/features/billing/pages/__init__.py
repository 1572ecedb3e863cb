"""The customers' pages. Each opens on a signed link that expires, and only a POST changes anything."""

from ensue.routing.pages import Pages

render = Pages(__name__).render
