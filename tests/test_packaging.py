"""What is shipped, as far as it can be checked without building it. `make wheel-check` does the rest."""

import ast
import json
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_packages():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def name_in(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("-", "_").replace(".", "_")


def test_every_imported_package_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = set(map(name_in, project["dependencies"]))
    provided = {package for package, names in packages_distributions().items() if declared & set(map(name_in, names))}
    imported = set(imported_packages())
    assert "fastapi" in imported and imported - declared - provided - sys.stdlib_module_names == {"ensue"}


def test_no_lock_file_names_an_index_or_a_path():
    pins = (ROOT / "requirements.lock").read_text()
    assert "fastapi==" in pins and not re.findall(r".*/.*", pins)
    packages = json.loads((ROOT / "web/package-lock.json").read_text())["packages"]
    assert "node_modules/react" in packages and not [name for name, entry in packages.items() if "resolved" in entry]
