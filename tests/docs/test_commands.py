"""The manual's commands and Python, run in order against the demo's server, which can reach nothing outside."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
import resend
from typer.testing import CliRunner

import ensue
from ensue.cli.main import app
from tests.docs.pages import blocks
from tests.support.demo import DemoServer
from tests.support.steps import delay, trigger

# By how they begin. These install, start another program, or would call a vendor from the command's own process.
NOT_RUN = ("make ", "source ", "claude ", "python", "pip ", "cat ", "export ", "ensue serve", "ensue import resend")
# These name what only the reader has, or need the outside. Each must get as far as this refusal.
REFUSED = {
    "ensue keys revoke ID": "no key 'ID'",
    "ensue connections check claude": "reaches nothing outside",
    "ensue domains verify": "reaches nothing outside",
    "ensue brakes discard run_": "No brake is holding",
    "ensue records put task": "needs 'title'",
    "ensue restore": "already using",
    "ensue connections add team": "'token' is required",
    "ensue connections check team": "no connection 'team'",
    "ensue connections add books": "no terminal",
    "ensue connections check books": "no connection 'books'",
    "ensue sync add": "no connection 'hub'",
    "ensue sync": "no sync 'people'",
    "ensue upcoming send-now run_": "no run",
    "ensue upcoming skip run_": "no run",
    "ensue why anna@": "Did you mean 'ana@example.com'?",
}
FILES = {
    "token.txt": "token",
    "key.txt": "sk-ant-key",
    "tips.html": "<p>Tips for the {{{plan}}} plan</p>",
    "fields.csv": "source,target\nEmail Address,email\n",
    "invoices.csv": "id,accountId,status,amount,dueDate\nA-1,acct_1,issued,10,03/25/2027\n",
    "all-invoices.json": '[{"id": "A-2", "accountId": "acct_1", "status": "paid", "amount": 5, "currency": "USD"}]',
}
SHEETS = {
    "customers.xlsx": [["Email"], ["ana@example.com"]],
    "estimates.xlsx": [["Ref", "email", "status"], ["E-8", "ana@example.com", "sent"]],
}


def commands():
    for _, block in blocks("sh", "console"):
        is_transcript, command = block.startswith("$ "), ""
        for line in block.splitlines():
            if is_transcript and not line.startswith("$ "):
                continue
            command += line.removeprefix("$ ").removesuffix("\\")
            if not line.endswith("\\") and command.count("'") % 2 == 0:
                yield from re.sub(r"(^|\s+)# .*", "", command).split(" && ")
                command = ""


@pytest.fixture
def demo(tmp_path, monkeypatch):
    """In a folder that has the files which the examples name."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    for name, rows in SHEETS.items():
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / name)
    for _, text in blocks("yaml"):
        if named := re.match(r"name: (chase|dunning)\n", text):
            (tmp_path / f"{named[1]}.yaml").write_text(text)
    with DemoServer(tmp_path) as server, server.client() as client:
        client.request("PUT", "/locations/north", {"name": "North"})
        client.request("POST", "/contacts", {"email": "ben@example.com"})
        for name in ("chase", "chase-overdue", "invoicing", "trial"):
            client.apply({"name": name, "steps": [trigger(), delay("pause", "1 day")]})
        (tmp_path / ".ensue").symlink_to(server.home)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        for name, value in {
            "HOME": tmp_path,
            "PATH": path,
            "ENSUE_URL": server.url,
            "ENSUE_API_KEY": server.key,
        }.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.chdir(tmp_path)
        yield server


def run(command):
    if command.startswith("ensue ") and "*" not in command:  # within this process, which is much quicker
        result = CliRunner().invoke(app, shlex.split(command)[1:], input="typed\n", catch_exceptions=False)
        return result.exit_code, result.output
    shell = 'curl() { command curl --fail-with-body "$@"; }; ' + command
    done = subprocess.run(["bash", "-c", shell], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


@pytest.mark.slow
def test_every_example_works(demo, monkeypatch):
    surprises = []
    for command in commands():
        if command and not command.startswith(NOT_RUN):
            code, output = run(command.replace("http://127.0.0.1:8420", demo.url))
            refusal = next((text for start, text in REFUSED.items() if command.startswith(start)), None)
            if not (code == 1 and refusal in output if refusal else code == 0):
                surprises.append(f"{command}\n  {code}: {output[-300:]}")
    assert not surprises, "\n".join(surprises)

    for setting in ("api_url", "api_key"):
        monkeypatch.setattr(resend, setting, getattr(resend, setting))  # so that it is put back
    with ensue.Client() as client:
        for _, source in blocks("python"):
            if not source.startswith((">>>", "# src/")):
                here = source.replace("https://ensue.example.com", demo.url).replace("ensue_...", demo.key)
                exec(here, {"client": client})


def test_each_python_transcript_is_what_python_prints():
    transcripts = [source for _, source in blocks("python") if source.startswith(">>>")]
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest("".join(transcripts), {}, "docs", None, 0)
    )
    assert attempted and not failed
