"""What an email address says of its holder's company."""

import re

# An address at one of these says nothing of an employer.
_FREEMAIL = re.compile(
    r"(126|163|btinternet|fastmail|hey|icloud|mac|mail|me|msn|naver|protonmail|qq|tuta|tutanota|ymail|zoho)\.com"
    r"|(att|comcast|sbcglobal|verizon)\.net|(pm|proton)\.me|(free|orange)\.fr|(t-online|web)\.de"
    r"|libero\.it|mail\.ru|seznam\.cz|wp\.pl"
    r"|(aol|gmail|gmx|googlemail|hotmail|live|outlook|yahoo|yandex)(\.\w{2,3}){1,2}"
)


def company_domain(email: str) -> str | None:
    _, at, domain = email.rpartition("@")
    return domain if at and not _FREEMAIL.fullmatch(domain) else None
