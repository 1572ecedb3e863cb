"""A real, headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=30_000)  # as long as an action waits; the default of 5 s is too short for a loaded machine


@contextmanager
def browser_page(width=390, height=844):
    """A page, phone-sized by default. An error in its console, such as a breach of the CSP, fails the test."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH, so the browser tests are skipped.")
    errors = []

    def note(message):
        if message.type == "error" and "responded with a status" not in message.text:
            errors.append(message.text)

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_QUIET) as browser:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.on("console", note)
        page.on("pageerror", errors.append)
        yield page
    assert not errors
