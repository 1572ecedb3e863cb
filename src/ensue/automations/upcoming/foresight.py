"""All that may lie ahead of one run: the likeliest way, then each other branch once."""

from collections import deque
from dataclasses import dataclass

from ensue.automations.upcoming.sight import Sight, Stored
from ensue.automations.upcoming.trail import Foreseen, Fork, Passed
from ensue.automations.upcoming.walk import Walk

_MOST_WALKS = 16
_MOST_MOVES = 3000


@dataclass(slots=True)
class Foresight:
    found: list[Foreseen]  # each with all that it depends on in `needs`
    lost: str | None


def foresee(sight: Sight, stored: Stored, until: int) -> Foresight:
    plans: deque[dict[Fork, str]] = deque([{}])
    forks: set[Fork] = set()
    walks: list[tuple[dict[Fork, str], Walk]] = []
    last_move = sight.moves + _MOST_MOVES
    while plans and len(walks) < _MOST_WALKS and sight.moves < last_move:
        force = plans.popleft()
        walks.append((force, walk := Walk(sight, stored, until, force)))
        for passed in walk.passed:
            if passed.others and passed.fork not in forks:
                forks.add(passed.fork)
                plans += (force | {passed.fork: other} for other in passed.others)
    found: dict[str, Foreseen] = {}
    for force, walk in walks:
        for each in walk.found.values():
            if each.id not in found and each.at <= until:
                each.is_likeliest, each.needs = not force, _on_the_way(each, force, walks, not plans) + each.needs
                found[each.id] = each
    lost = "it has more branches than were followed" if plans else next((w.lost for _, w in walks if w.lost), None)
    return Foresight(list(found.values()), lost)


def _on_the_way(
    effect: Foreseen, force: dict[Fork, str], walks: list[tuple[dict[Fork, str], Walk]], saw_all: bool
) -> list[str]:
    """A choice does not count if its other branches join this way again, at the same time."""
    needs = []
    for number, passed in enumerate(effect.before, 1):
        others = [walk for tried, walk in walks if list(tried)[-1:] == [passed.fork]]
        rejoins = saw_all and passed.fork not in force and others
        if rejoins and all(_joins(walk, effect, effect.before[number:]) for walk in others):
            needs.append(passed.either_way)
        else:
            needs.append(passed.words)
    return [words for words in dict.fromkeys(needs) if words]


def _joins(walk: Walk, effect: Foreseen, rest: list[Passed]) -> bool:
    if same := walk.found.get(effect.id):
        return same.at == effect.at
    # That walk may have missed the effect only by going the likelier way at a later choice.
    return not {(each.id, each.at) for each in rest if each.others}.isdisjoint((p.id, p.at) for p in walk.passed)
