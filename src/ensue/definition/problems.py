"""What is wrong with a document, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    file: str | None = None
    line: int | None = None  # counted from 1
    step: str | None = None
    is_missing: bool = field(default=False, compare=False)  # only a value is lacking, as it may be in a draft

    def __str__(self) -> str:
        place = self.file
        if self.line is not None:
            place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        step = None if self.step is None else f"step '{self.step}'"
        return ": ".join(part for part in (place, step, self.message) if part)


class InvalidDocument(ValueError):
    """A document cannot be read or compiled. As text, it is one problem a line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    @property
    def only_lacks_settings(self) -> bool:
        """Such a document may be saved as a draft."""
        return all(problem.is_missing and problem.step for problem in self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
