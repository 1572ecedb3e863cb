import io
import zipfile
from datetime import date

import openpyxl
import pytest

from ensue.core.errors import Invalid, TooLarge
from ensue.core.identifiers import email_address
from ensue.features.audience.transfer import checking, reader, xlsx_file
from ensue.features.audience.transfer.reader import ContactFile

CLEAN = "email,first_name,unsubscribed,postcode\nann@example.com,Zoë,no,02134\nbob@example.com,Bob,yes,\n"
CONTACTS = [
    {"email": "ann@example.com", "first_name": "Zoë", "unsubscribed": False, "properties": {"postcode": "02134"}},
    {"email": "bob@example.com", "first_name": "Bob", "unsubscribed": True},
]


def opened(content, **options):
    return ContactFile(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def read(content, **options):
    preview = opened(content, **options).preview()
    assert preview.rejections == []
    return [row.contact for row in preview.rows]


def workbook(cells=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for place, value in (cells or {}).items():
        sheet[place] = value
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("email", '"email"'),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        CLEAN.replace("yes,\n", "yes"),
        "sep=^\n" + CLEAN.replace(",", "^"),
        'Email\n"Spring" list, by,me@example.com\n\n' + CLEAN,
        CLEAN.replace("email,first_name,unsubscribed", "E-Mail Address,FIRST NAME,Opted out?").replace("ann", "ANN"),
        CLEAN.replace("bob@", "email,first_name,unsubscribed,postcode\nbob@"),
        CLEAN.replace("ann@example.com", "Ann <ann@example.com>\u200b"),
        CLEAN.replace("unsubscribed", "Subscribed").replace("no", "TRUE").replace("yes", "0"),
        CLEAN.replace("unsubscribed", "Status").replace("no", "Active").replace("yes", "Opted-out"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert read(content) == CONTACTS


def test_another_encoding_is_read_when_it_is_named():
    assert (
        read(CLEAN.encode("cp1252"), encoding="cp1252") == read(CLEAN.encode("utf-16"), encoding="utf-16") == CONTACTS
    )


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("ann@example.com,Ann\n", {}, "needs a header"),
        (CLEAN.encode("cp1252"), {}, "not utf-8 text, near .*Zo"),
        (CLEAN.encode("utf-16-le").replace(b"\xeb", b"e"), {}, "give its encoding"),
        (CLEAN, {"encoding": "klingon"}, "not a known encoding"),
        (CLEAN.replace("Zoë", '"Zoë'), {}, "Line 2 .* not closed"),
        (CLEAN.replace("Zoë", '"Zoë').replace("Bob", '"Bob"'), {}, "Line 2 .* not closed"),
        ("email,EMAIL\n", {}, "Columns 1 and 2"),
        ("email,Unsubscribed (2026)\n", {}, "may hold opt-outs"),
        (CLEAN, {"mapping": ["zip=ignore"]}, "no column 'zip'"),
        (CLEAN, {"mapping": ["postcode=emial"]}, "cannot go to 'emial'"),
        (CLEAN, {"mapping": ["postcode"]}, "COLUMN=FIELD"),
        (b"PK\x03\x04 cut short", {}, "XLSX"),
        (b"\xd0\xcf\x11\xe0", {}, "old XLS"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, options, cause):
    with pytest.raises(Invalid, match=cause):
        list(opened(content, **options).chunks())


def test_a_row_without_end_is_refused():
    with pytest.raises(Invalid, match="line 4 is longer"):
        list(opened(CLEAN + "a," * 600_000).chunks())


def test_columns_are_recognised_or_mapped():
    content = (
        "Who,Phone,Mobile,TZ,Tags,Lists,Account,Status,Secret,Unsubscribed at\n"
        "a@example.com,+1 (415) 555-0134,0171,europe/berlin,a; b,VIP,7,lead,x,2026-01-02\n"
    )
    assert read(content, mapping=["who=email", "Status=properties.stage", "Secret=ignore"]) == [
        {
            "email": "a@example.com",
            "phone": "+14155550134",
            "timezone": "Europe/Berlin",
            "tags": ["a", "b"],
            "segments": ["VIP"],
            "account_id": "7",
            "unsubscribed": True,
            "properties": {"Mobile": "0171", "stage": "lead"},
        }
    ]


def test_too_many_unreadable_opt_outs_stop_the_import(monkeypatch):
    monkeypatch.setattr(reader, "MAX_DOUBTFUL", 1)
    with pytest.raises(Invalid, match="Line 3 has 'lead'"):
        list(opened("email,status\na@example.com,lead\nb@example.com,lead\n").chunks())


def test_a_workbook_keeps_digits_and_line_numbers():
    rows = [
        [],
        [None, "Customers"],
        [None, "Email", "Phone", "Opt out", "zip", "share", "since"],
        [None, "a@example.com", 14155550134, True, "02134", 0.1 + 0.2, date(2026, 1, 2)],
        [None, "b@example.com", None, "#N/A"],
    ]
    preview = opened(workbook(Notes=[["Hello"]], Empty=[], People=rows)).preview()
    [row], [rejection] = preview.rows, preview.rejections
    assert (row.line, row.contact["phone"], row.contact["unsubscribed"]) == (4, "14155550134", True)
    assert row.contact["properties"] == {"zip": "02134", "share": "0.3", "since": "2026-01-02"}
    assert (rejection.line, rejection.value) == (5, "#N/A")


def test_one_of_several_sheets_must_be_named():
    content = workbook(In=[["email"], ["a@example.com"]], Out=[["email"], ["b@example.com"]])
    assert read(content, sheet="out") == [{"email": "b@example.com"}]
    with pytest.raises(Invalid, match="'In' and 'Out'"):
        opened(content)
    with pytest.raises(Invalid, match="no sheet 'Other'"):
        opened(content, sheet="Other")


def test_a_workbook_that_would_fill_the_memory_is_refused(monkeypatch):
    with pytest.raises(TooLarge, match="stray cells"):
        opened(workbook({"Z1000000": "x"}, People=[["email"]]))
    monkeypatch.setattr(xlsx_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TooLarge, match="unpacks"):
        opened(workbook(People=[["email"]]))


def test_a_zipped_csv_is_named_as_an_archive():
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("contacts.csv", CLEAN)
    with pytest.raises(Invalid, match="Unpack it"):
        opened(saved.getvalue())


@pytest.mark.parametrize("local", ["Ann.Lee+x", "a..b", ".a", "-", "o'neil", "zoë", "POSTMASTER", "a" * 70, ""])
@pytest.mark.parametrize(
    "domain", ["Example.COM", "xn--bcher-kva.de", "a.test", "localhost", "a..com", "-a.com", "a.1"]
)
def test_a_batch_takes_the_same_addresses_as_a_single_contact(local, domain):
    batch = checking.check([{"email": f"{local}@{domain}"}])
    try:
        expected = email_address(f"{local}@{domain}")
    except Invalid as error:
        expected = str(error)
    assert (batch.rows[0].changes["email"] if batch.rows else batch.rejected[0].cause) == expected
