"""The words of an HTML text, a line for each block.

Not by inscriptis, as a mail's text part is: that lays a page out, so it adds bullets, interleaves the lines of a
table's cells, and drops what is nested deeply.
"""

import re
from html.parser import HTMLParser

_UNSEEN_TAGS = ("script", "style", "title")
_LINE_TAGS = re.compile(r"br|hr|p|div|li|[uod]l|d[dt]|tr|table|h[1-6]|blockquote|pre|section|article|header|footer")


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._is_seen = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._is_seen = tag not in _UNSEEN_TAGS

    def handle_endtag(self, tag: str) -> None:
        self._is_seen = True
        self.parts.append("\n" if _LINE_TAGS.fullmatch(tag) else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if self._is_seen:
            self.parts.append(data.replace("\n", " "))


def strip_html(text: str) -> str:
    parser = _VisibleText()
    # The parser raises on odd "<![" sections, and its `close` takes quadratic time on unclosed tags.
    parser.feed(text.replace("<![", "<!") + "\n")
    lines = (" ".join(line.split()) for line in "".join(parser.parts).split("\n"))
    return "\n".join(filter(None, lines))
