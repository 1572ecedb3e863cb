"""`make wheel-check`: builds the wheel from the sdist, installs it elsewhere, and uses it with nothing on PATH."""

import os
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]
PATIENCE_S = 180


def install(uv, folder):
    environment = os.environ | {"npm_config_prefer_offline": "true"}  # installing has filled its cache

    def run(*arguments):
        subprocess.run([uv, "--quiet", *arguments], cwd=ROOT, env=environment, check=True)

    run("build", "--python", sys.executable, "--out-dir", folder)
    run("venv", "--python", sys.executable, folder / "venv")
    [wheel] = folder.glob("*.whl")
    run("pip", "install", "--python", folder / "venv", "--constraints", "requirements.lock", wheel)
    return folder / "venv/bin/ensue"


def check(program, folder):
    options = {
        "cwd": folder,
        "env": {"ENSUE_HOME": str(folder / "home"), "ENSUE_LOG_LEVEL": "WARNING", "PATH": os.devnull},
        "text": True,
    }

    def ensue(*arguments):
        return subprocess.check_output([program, *arguments], timeout=PATIENCE_S, **options)

    assert "Cancel the subscription." in ensue("demo")
    ensue("recipes", "welcome")
    with subprocess.Popen([program, "serve", "--port", "0"], stdout=subprocess.PIPE, **options) as server:
        watchdog = threading.Timer(PATIENCE_S, server.kill)
        watchdog.start()
        try:
            url = options["env"]["ENSUE_URL"] = re.search(r"http://\S+", server.stdout.readline())[0]
            assert "version 1 active, on" in ensue("apply", "welcome.yaml", "--on")
            assert "started run_" in ensue("send", "user.signed_up", "--email", "ana@example.com")
            check_pages(url, (folder / "home/api-key").read_text().strip())
        finally:
            watchdog.cancel()
            server.terminate()
    assert server.returncode == 0


def check_pages(url, key):
    with httpx.Client(base_url=url, headers={"authorization": f"Bearer {key}"}, timeout=PATIENCE_S) as http:
        assets = re.findall(r'"(/app/assets/[^"]+)"', http.get("/app/").raise_for_status().text)
        assert {Path(asset).suffix for asset in assets} >= {".js", ".css"}
        for asset in assets:
            http.get(asset).raise_for_status()
        recipes = http.get("/api/v1/recipes").raise_for_status().json()["data"]
        assert len(recipes) == len(list(ROOT.glob("src/ensue/recipes/*.scenario.yaml")))


def check_contents(folder):
    """Templates, migrations and sample data are files that only some paths read."""
    [package] = folder.glob("venv/lib/*/site-packages/ensue")
    source = ROOT / "src/ensue"
    files = [path.relative_to(source) for path in source.rglob("*.*") if not {"__pycache__", "static"} & {*path.parts}]
    missing = [str(file) for file in files if not (package / file).exists()]
    assert files and not missing, f"not in the wheel: {missing}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        program = install(Path(sys.argv[1]).absolute(), Path(name))
        check_contents(Path(name))
        check(program, Path(name))
    print("The wheel works.")
