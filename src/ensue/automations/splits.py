"""How the variants of an automation's splits have fared."""

from decimal import Decimal

from msgspec import Struct
from sqlalchemy import func, select

from ensue.automations import lifecycle
from ensue.core.access import Actor
from ensue.store.paging import Page
from ensue.store.tables import Variant
from ensue.store.transaction import Transaction


class VariantView(Struct):
    step: str
    variant: str
    subjects: int
    converted: int
    rate: Decimal


def results(tx: Transaction, actor: Actor, name: str) -> Page[VariantView]:
    column = Variant.table.c
    counts = select(column.step, column.variant, func.count(), func.count(column.converted_at))
    ours = counts.filter_by(workspace_id=actor.workspace_id, automation_id=lifecycle.find(tx, actor, name).id)
    rows = tx.execute(ours.group_by(column.step, column.variant).order_by(column.step, column.variant))
    return Page(
        [VariantView(step, variant, n, won, round(Decimal(won) / n, 4)) for step, variant, n, won in rows], None
    )
