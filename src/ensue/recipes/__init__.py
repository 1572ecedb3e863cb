"""The ready-made automations. Each is a document, with a scenario that tests it."""

from pathlib import Path

from ensue.definition.source import read_source

_FOLDER = Path(__file__).parent
_SCENARIO = ".scenario.yaml"


def names() -> list[str]:
    return sorted(path.name.removesuffix(_SCENARIO) for path in _FOLDER.glob(f"*{_SCENARIO}"))


def files_of(name: str) -> tuple[Path, Path]:
    return _FOLDER / f"{name}.yaml", _FOLDER / f"{name}{_SCENARIO}"


def description(name: str) -> str:
    return str(read_source(files_of(name)[0].read_bytes()).value["description"])
