import io
import json
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from ensue.assembly.features import CATALOG
from ensue.core.errors import Invalid
from ensue.features.fieldwork.record_import.columns import RecordHeadings
from ensue.features.fieldwork.record_import.reader import RecordFile
from ensue.features.fieldwork.record_import.values import Values
from tests.features.billing.support import emitted, invoice
from tests.support.server import Server
from tests.support.steps import call, trigger


def read(content, kind="invoice", mapping=(), dates=None, decimal=None):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    [chunk] = RecordFile(file, RecordHeadings(CATALOG, kind, mapping), Values(dates, decimal)).chunks()
    return [entry.record for entry in chunk.entries], {row.line: row.cause for row in chunk.rejections}


def column(name, *cells, **options):
    """Each cell's value as text, or why it is rejected."""
    records, causes = read(f"id;{name}\n" + "".join(f"r{n};{cell}\n" for n, cell in enumerate(cells, 2)), **options)
    values = {int(record["id"][1:]): str(record.get(name)) for record in records} | causes
    return [values[line] for line in sorted(values)]


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("amount", "$1,250.50", "1250.50"),
        ("amount", "1.250,50 €", "1250.50"),
        ("amount", "1\u202f250,5", "1250.5"),
        ("amount", "CHF 1'250.50", "1250.50"),
        ("amount", "12,34,567.00", "1234567.00"),
        ("amount", "($80.00)", "-80.00"),
        ("amount", "0.125", "0.125"),
        ("amount", "1,250", "This is ambiguous: it may be 1250 or 1.250"),
        ("amount", "1,25.0", "This is not a number"),
        ("amount", "5 mil", "This is not a number"),
        ("amount", "#REF!", "This is a spreadsheet's error"),
        ("dueDate", "3/4/2027", "This is ambiguous: it may be 2027-04-03 or 2027-03-04"),
        ("dueDate", "4/4/27", "2027-04-04"),
        ("dueDate", "Thu, March 4th, 2027 at 12:30 am", "2027-03-04T00:30:00"),
        ("dueDate", "04-Mar-27", "2027-03-04"),
        ("dueDate", "25.03.2027 5 PM", "2027-03-25T17:00:00"),
        ("dueDate", "2027-03-04T09:00:00-05:00", "2027-03-04T09:00:00-05:00"),
        ("dueDate", "2/30/2027", "This is not a real date"),
        ("dueDate", "46450", "This is a number, not a date"),
        ("status", "PENDING APPROVAL", "pending_approval"),
        ("status", "Cancelled", "canceled"),
        ("status", "payed", "It must be one of"),
        ("autoPay", "Y", "True"),
        ("autoPay", "maybe", "Write yes or no"),
        ("externalReference", "1.23457E+11", "A spreadsheet has rounded"),
    ],
)
def test_a_cell(name, cell, expected):
    [found] = column(name, cell)
    assert found.startswith(expected) if " " in expected else found == expected


def test_an_option_or_the_rest_of_the_file_settles_what_is_ambiguous():
    assert column("dueDate", "3/4/2027", "25/4/2027") == ["2027-04-03", "2027-04-25"]
    assert column("amount", "1.250", "3,5") == ["1250", "3.5"]
    assert column("amount", "1.250", decimal=".") == ["1.250"]
    march, refused = column("dueDate", "3/4/2027", "25/4/2027", dates="mdy")
    assert march == "2027-03-04" and "as --dates says" in refused
    assert "the day first (line 3) and the month first (line 4)" in column("dueDate", "3/4/27", "25/4/27", "4/25/27")[0]


def test_headings_as_people_type_them():
    text = "Open estimates\n\nEstimate #,Customer e-mail,Date,Valid until,Amount,Sent on,Ref\n"
    text += "007,Ana <ana@example.com>,soon,2027-03-09,€5,2027-03-01,J\n007,,,,,,\n,,,,5,,\n8,,,,,,,x\n"
    [record], causes = read(text, "estimate", ["ref=title"])
    dates = {"expiresAt": "2027-03-09", "sentAt": "2027-03-01", "properties": {"Date": "soon"}}
    own = {"id": "007", "number": "007", "email": "ana@example.com", "total": 5, "currency": "EUR", "title": "J"}
    assert record == own | dates
    assert causes[5] == "Line 4 is the same estimate." and "its id" in causes[6] and "more cells" in causes[7]
    assert "row of totals" in read("id,amount\nTOTAL,5\n")[1][2]
    records, causes = read("id,name,email\nc1\nAlder Co,Alder\n-----\nPrinted 4 March 2027,,\n", "account")
    assert (
        [record["id"] for record in records] == ["c1", "Alder Co"] and "a note" in causes[4] and causes[5] == causes[4]
    )
    assert "not in USD" in read("id,amount,currency\na,€5,usd\n")[1][2]
    assert read("Customer ID,Company,Email\nc,Alder,a@example.com\n", "account")[0] == [
        {"id": "c", "name": "Alder", "billing_email": "a@example.com"}
    ]
    with pytest.raises(Invalid, match="tells its invoice records apart"):
        read("Email,Total\na@example.com,5\n")


def test_a_lead_without_an_id_stays_the_same_lead():
    [new], [won, other] = (read(f"Email,Status\n{rows}", "lead")[0] for rows in ("a@x.com,new", "a@x.com,won\nb@x.com"))
    assert new["id"] == won["id"] != other["id"]


def test_a_workbooks_numbers_are_never_ambiguous():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Invoice no.", "Total", "Due", "Zip"], [1001, 1.125, date(2027, 3, 4), 2134], [1002, "3,50"]):
        book.active.append(row)
    book.save(file)
    first = {"id": "1001", "number": "1001", "amount": Decimal("1.125"), "dueDate": "2027-03-04"}
    assert read(file.getvalue())[0][0] == first | {"properties": {"Zip": "2134"}}


async def test_a_baseline_emits_nothing_and_sets_the_deadlines_to_come(world):
    await world.apply(trigger("invoice.overdue"), call("chase", {"id": "{{trigger.invoiceId}}"}))
    rows = [invoice(id=f"i{number}", dueDate="2027-02-28") for number in range(20)]
    rows[3]["dueDate"] = "2027-03-05"
    rows[7] |= {"email": "ghost@example.com", "locationId": "nowhere"}
    dry = await world.api("POST", "/records/invoice/import", rows, dry_run=True)
    assert await world.listed("/records/invoice") == []
    assert await world.api("POST", "/records/invoice/import", rows) == dry
    assert (dry["created"], [each["index"] for each in dry["rejected"]]) == (19, [7])
    assert await world.listed("/contacts") == []
    assert (await world.api("POST", "/records/invoice/import", rows, emit=True))["unchanged"] == 19
    await world.advance("7 days")
    assert world.bodies == [{"id": "i3"}]
    await world.api("POST", "/records/invoice/import", [{"id": "i3", "status": "paid"}], emit=True)
    await world.engine.settle()
    assert (len(await emitted(world, "invoice.paid")), await emitted(world, "invoice.sent")) == (1, [])


def test_the_command(tmp_path):
    file, log = tmp_path / "in.csv", tmp_path / "rejected.csv"
    rows = "".join(f'{number},acct,Sent,"$1,250.50",3/25/2020\n' for number in range(1100))
    file.write_text(f"Invoice #,Account,Status,Total,Due date\n{rows}x,acct,Sent,lots,\ny,acct,,5,\n")
    with Server(tmp_path / "home") as server:
        command = "records", "import", "invoice", file, "--default", "currency=usd"
        assert "dueDate" in server.invoke(*command, "--preview").stdout
        first = server.invoke(*command, "--rejected", log)
        assert first.exit_code == 1 and "1,100 created, 0 changed, 0 unchanged, 2 rejected" in first.stdout
        assert "Line 1103: 'y' is rejected. The invoice 'y' is not valid: it needs 'status'" in first.stdout
        assert "1102,Total,lots," in log.read_text()
        assert json.loads(server.invoke(*command, "--json").stdout)["unchanged"] == 1100
