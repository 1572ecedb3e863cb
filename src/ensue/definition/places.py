"""A part of the document together with the means to report a problem there."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from ensue.catalog.fields import Field, describe
from ensue.definition.problems import Problem
from ensue.definition.source import Source
from ensue.language.errors import suggest

# A search for the nearest spelling reads every option, so a document full of mistakes would take quadratic time.
_MAX_SUGGESTIONS = 100
_LIKENESS = 0.65  # difflib's default takes 'condition' for 'description'


@dataclass(frozen=True, slots=True)
class Place:
    source: Source
    problems: list[Problem]  # shared by every place in the document
    step: str | None = None

    @property
    def value(self) -> Any:
        return self.source.value

    def at(self, *path: str | int) -> "Place":
        return Place(self.source.at(*path), self.problems, self.step)

    def in_step(self, key: str | None) -> "Place":
        return Place(self.source, self.problems, key)

    def has(self, name: str) -> bool:
        """Whether this is an object with that field. A null counts as left out."""
        return isinstance(self.value, dict) and self.value.get(name) is not None

    def report(self, message: str, *, is_missing: bool = False) -> None:
        self.problems.append(Problem(message, self.source.file, self.source.line(), self.step, is_missing))

    def suggest(self, word: str, options: Iterable[str]) -> str:
        return suggest(word[:100], options) if len(self.problems) < _MAX_SUGGESTIONS else ""

    def nearest(self, word: str, options: Iterable[str]) -> str | None:
        """What was probably meant, so that checking can go on as if it had been written."""
        if len(self.problems) >= _MAX_SUGGESTIONS:
            return None
        folded = {option.casefold(): option for option in options}
        matches = get_close_matches(word[:100].casefold(), folded, n=1, cutoff=_LIKENESS)
        return folded[matches[0]] if matches else None

    def is_object(self, what: str) -> bool:
        if not isinstance(self.value, dict):
            self.report(f"{what} must be an object, not {describe(self.value)}")
        return isinstance(self.value, dict)

    def entries(self, what: str) -> list["Place"]:
        """The entries of a list that may be left out."""
        if isinstance(self.value, list):
            return [self.at(index) for index in range(len(self.value))]
        if self.value is not None:
            self.report(f"{what} must be a list, not {describe(self.value)}")
        return []

    def fits(self, field: Field) -> bool:
        """Check this value against its field."""
        problem = field.problem(self.value)
        if problem and field.type == "string" and not isinstance(self.value, str | list | dict | None):
            problem += f'; quote it, as in "{describe(self.value)}"'
        if problem:
            self.report(f"'{field.name}' {problem}")
        return not problem

    def read(self, field: Field, excused: Collection[str] = (), *, draft_may_lack: bool = True) -> Any:
        """The value of one of this object's fields, else its default. None if it has a problem."""
        if self.has(field.name):
            return self.value[field.name] if self.at(field.name).fits(field) else None
        if field.required and field.default is None and field.name not in excused:
            self.at(field.name).report(f"'{field.name}' is required", is_missing=draft_may_lack)
        return field.default

    def refuse_unknown(self, known: Collection[str], owner: str, misplaced: Mapping[str, str] = {}) -> set[str]:
        """Report this object's unknown fields. Gives the names they probably stand for, which are not missing too."""
        meant = set()
        for name in self.value:
            if name in known:
                continue
            if name in misplaced:
                self.at(name).report(f"'{name}' {misplaced[name]}")
                meant.add(name)
            elif guess := self.nearest(name, known):
                self.at(name).report(f"{describe(name)} is not a field of {owner}. Did you mean '{guess}'?")
                meant.add(guess)
            else:
                self.at(name).report(f"{describe(name)} is not a field of {owner}, which takes {listed(known)}")
        return meant


def listed(names: Collection[str]) -> str:
    """Names for a message, cut short if there are many."""
    shown = [name for name, _ in zip(names, range(20), strict=False)]
    return ", ".join(shown) + (", ..." if len(names) > len(shown) else "") or "none"
