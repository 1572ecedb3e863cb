"""The web app in a real browser, signed in to a real server."""

from pathlib import Path

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
EMAIL, PASSWORD = "olga@example.com", "a long enough password"
DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 390, "height": 844}


def sign_in(page, server, role="owner", email=EMAIL):
    """As a newly invited person."""
    with server.client() as client:
        invited = client.request("POST", "/people", {"email": email, "role": role})
    page.goto(server.url + "/join/" + invited["link"].rpartition("/")[2])
    page.get_by_label("name").fill("Olga Marsh")
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button").click()
    page.wait_for_url("**/app/**")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def settle(page):
    page.locator("h1").wait_for()
    page.locator(".loading").first.wait_for(state="detached")


def check(page):
    """No serious axe finding on a light desktop or a dark phone, and nothing wider than the phone."""
    settle(page)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8") + ";0")
    for scheme, size in (("dark", PHONE), ("light", DESKTOP)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        found = page.evaluate("axe.run({resultTypes: ['violations'], iframes: false})")["violations"]
        serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        assert not serious, f"{page.url}, {scheme}: {serious}"
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], f"{page.url} scrolls sideways"
