"""An action's life: performed or prepared, passed through the gates, claimed, and settled by its result."""

from ensue.engine.effects.claiming import claim
from ensue.engine.effects.gating import pass_gates
from ensue.engine.effects.performing import perform
from ensue.engine.effects.recording import effect_of
from ensue.engine.effects.settling import settle
from ensue.engine.effects.steering import discard, hold, is_on_its_way, let_go

__all__ = ["claim", "discard", "effect_of", "hold", "is_on_its_way", "let_go", "pass_gates", "perform", "settle"]
