"""The review page."""

from ensue.features.fieldwork.office import review_page
from ensue.features.fieldwork.office.review_requests import PAGE
from ensue.routing.router import Router

router = Router("office")

router.page(PAGE + "{token}", review_page.show_review, review_page.submit_review)
