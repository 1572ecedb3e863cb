"""What needs a person, and whom it concerns."""

from typing import Annotated

from fastapi import Query

from ensue.automations import questions
from ensue.automations.questions import OpenQuestion
from ensue.core import customer_names
from ensue.core.access import Permission
from ensue.core.customer_names import CustomerNames
from ensue.features.alerts import attention
from ensue.features.alerts.attention import Attention
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("attention")

Ids = Annotated[list[str] | None, Query(max_length=100)]


@router.get("/attention", Permission.READ, by_location=True)
async def get_attention(caller: Door) -> Attention:
    """Each count stops at 100. `/runs?needs=` and `/questions` list what is counted."""
    return await caller.read(attention.summary)


@router.get("/questions", Permission.READ, by_location=True)
async def list_questions(caller: Door, paging: Paged, run: str | None = None) -> Page[OpenQuestion]:
    """The approvals and forms that wait for an answer."""
    return await caller.read(questions.waiting, paging, run)


@router.get("/customer-names", Permission.READ, by_location=True)
async def get_customer_names(caller: Door, contact: Ids = None, account: Ids = None) -> CustomerNames:
    """By id. An id that names nobody is left out."""
    return await caller.read(customer_names.names, contact or (), account or ())
