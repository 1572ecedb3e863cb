"""The third pass: which steps can have run before each step, as sets of `Draft.bit`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from ensue.definition.controls import DEFAULT_EXIT, FOR_EACH, STOP
from ensue.definition.outline import Draft, Edge

EVERY_STEP = -1


@dataclass(frozen=True, slots=True)
class _Past:
    steps: int
    live: bool = True  # false behind a `stop`

    def join(self, other: "_Past | None") -> "_Past":
        """Where paths meet. One that has stopped brings nothing to one that has not."""
        if other is None or self.live > other.live:
            return self
        return other if other.live > self.live else _Past(self.steps | other.steps, self.live)


@dataclass(slots=True)
class Order:
    """A step that a problem cuts off from the start has no entry, and is not blamed for what it reads."""

    _before: dict[Draft, _Past] = field(default_factory=dict)
    _after: dict[Draft, int] = field(default_factory=dict)

    @classmethod
    def of(cls, starts: list[Draft]) -> "Order":
        order = cls()
        order._follow(starts, _Past(0))
        return order

    def before(self, draft: Draft) -> int:
        return self._before[draft].steps if draft in self._before else EVERY_STEP

    def after(self, draft: Draft) -> int:
        return self._after.get(draft, EVERY_STEP)

    def _follow(self, starts: list[Draft], past: _Past) -> _Past:
        """Walk the top level or one body, and give what can have run when it ends."""
        self._before.update(dict.fromkeys(starts, past))
        end: _Past | None = None
        for draft in _in_order(starts):
            after = self._run(draft)
            for edges in _ways_out(draft):
                if not edges or edges[-1].guard:
                    end = after.join(end)
                for edge in edges:
                    self._before[edge.to] = after.join(self._before.get(edge.to))
        return end or past

    def _run(self, draft: Draft) -> _Past:
        before = self._before[draft]
        entered = self._follow([draft.source], before) if draft.source else before
        steps = entered.steps | draft.bit
        for body in draft.bodies:
            end = self._follow(body[:1], entered)
            if draft.kind is not FOR_EACH:
                steps |= end.steps
        self._after[draft] = steps
        return _Past(steps, before.live and draft.kind is not STOP)


def _ways_out(draft: Draft) -> Iterator[list[Edge]]:
    # The arms of a branching step already hold the whole way on.
    if not draft.arms:
        yield draft.exits.get(DEFAULT_EXIT, [])
    yield from (edges for exit_type, edges in draft.exits.items() if exit_type != DEFAULT_EXIT)


def _in_order(starts: list[Draft]) -> list[Draft]:
    """The steps reached from `starts`, each after all that lead to it. Nothing, if they form a cycle."""
    successors: dict[Draft, list[Draft]] = {}
    pending = list(starts)
    while pending:
        draft = pending.pop()
        if draft not in successors:
            successors[draft] = [edge.to for edges in _ways_out(draft) for edge in edges]
            pending += successors[draft]
    try:
        return list(TopologicalSorter(successors).static_order())[::-1]
    except CycleError:
        return []
