"""A spreadsheet's rows become notes that read by themselves."""

import pytest

from heartwood.classification import Level
from memory.transfer.columns import Columns
from memory.transfer.formats.headers import FirstRow
from tests.memory.transfer.support import contents, import_notes, rewrite, save, titled
from tests.memory.transfer.test_formats import only, read
from tests.support.uploads import choices_on, confirm, counts, preview

pytestmark = pytest.mark.any_database

SUPPLIERS = (
    "Name,Status,Notes\n"
    "Fernway,Active,Always late in December\n"
    "Oakline,Paused,Ask for the trade discount\n"
)
POLICIES = "Title,Description,Notes\nRefunds,Money back within 30 days,checked by Ann\n"


def notes(name, content, **options):
    entries, problems = read(name, content, **options)
    assert problems == []
    return [(entry.title, entry.body) for entry in entries]


def test_a_row_is_found_by_any_cell_and_read_whole(owner, agent, tmp_path):
    files = {"suppliers.csv": SUPPLIERS, "policies.csv": POLICIES}

    assert import_notes(owner, save(tmp_path / "in", files)).counts == {"created": 3}

    found = agent.recall(query="Fernway")["results"][0]
    assert found["title"] == "Fernway"
    assert "Active" in found["text"]
    assert "Always late in December" in found["text"]
    assert "within 30 days" in agent.recall(query="How do refunds work?")["results"][0]["text"]


@pytest.mark.parametrize(
    ("table", "title", "body"),
    [
        (POLICIES, "Refunds", "Description: Money back within 30 days\nNotes: checked by Ann"),
        ("Question,Answer\nWhy?,Because", "Why?", "Question: Why?\nAnswer: Because"),
        (
            "Due;Task name\nsoon;Paint, then dry",
            "Paint, then dry",
            "Due: soon\nTask name: Paint, then dry",
        ),
        ("Nr|Stadt|Land\n1|Köln|DE", "Köln", "Nr: 1\nStadt: Köln\nLand: DE"),
        ("Name,Type\nPlan,Note", "Plan", "Name: Plan\nType: Note"),
        ('Name,Steps\nTea,"Boil\nPour"', "Tea", "Name: Tea\n\nSteps:\nBoil\nPour"),
        (
            "Name,Done?,Comment,Comment\nA1,no,x,y",
            "A1",
            "Name: A1\nDone? no\nComment: x\nComment (4): y",
        ),
        (",2025,2026\nRent,10,12", "Rent", "Column 1: Rent\n2025: 10\n2026: 12"),
        (",text\n0,From pandas", "", "From pandas"),
        ("Title,Description\nRefunds,Money back", "Refunds", "Money back"),
        ("Title,Price\nTea,3", "Tea", "Price: 3"),
        ("Title,Notes\nOnly a title,", "Only a title", "Only a title"),
        ("Topic\nFestina lente", "Festina lente", "Festina lente"),
        ("body,owner\nExactly this,Zoë", "", "Exactly this"),
    ],
    ids=range(14),
)
def test_a_row_gets_a_title_and_a_line_for_each_cell(table, title, body):
    assert notes("a.csv", table) == [(title, body)]


def test_labels_stay_labels():
    entry = only("a.csv", "ID,Name,Tags,Classification,Size\n7,Pay,hr,restricted,L")

    assert (entry.body, entry.properties) == ("Name: Pay\nSize: L", {"ID": "7"})
    assert entry.labels == {"tags": ["hr"], "classification": Level.RESTRICTED}
    chosen = only("a.csv", "Name,Classification\nPay,restricted", text_columns=["Classification"])
    assert chosen.labels == {"classification": Level.RESTRICTED}


def test_a_title_that_is_too_long_is_kept_in_the_text():
    long = "word " * 80 + "end"

    entry = only("a.csv", f"Title,Notes\n{long},Short")

    assert (len(entry.title), entry.body) == (80, f"Title: {long}\nNotes: Short")


@pytest.mark.parametrize("caption", ["Notes,,\n", "Notes\n\n", "Suppliers\n", "Notes,2026,\n,,\n"])
def test_a_caption_is_reported_as_left_out(caption):
    for table in (SUPPLIERS, SUPPLIERS.replace("Notes", "Remark")):
        entries, (notice,) = read("a.csv", caption + table)

        assert [entry.title for entry in entries] == ["Fernway", "Oakline"]
        assert notice.startswith(f"a.csv: What stands above its header is left out: '{caption[:5]}")


@pytest.mark.parametrize(
    ("table", "titles"),
    [
        ("Fernway,Leeds,2021-04-03\nOakline,York,2022-01-09", ["Fernway", "Oakline"]),
        ("sep=;\nDune;1965\nEmma;1815\nUbik;1969", ["Dune", "Emma", "Ubik"]),
        ("Ines\tines@example.com\nBo\tbo@example.com", ["Ines", "Bo"]),
        ('Thornbury,"$1,200.50"', ["Thornbury"]),
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(table, titles):
    entries, (notice,) = read("a.csv", table)

    assert [entry.title for entry in entries] == titles
    assert "It seems to have no header" in notice
    assert len(read("a.csv", table, first_row=FirstRow.HEADER)[0]) == len(titles) - 1


@pytest.mark.parametrize("rows", [["Motto", "Festina lente"], ["Peru?,Lima", "Chad?,N'Djamena"]])
def test_a_header_that_may_be_a_row_is_pointed_out(rows):
    table = "\n".join(rows)

    entries, (notice,) = read("a.csv", table)

    assert (len(entries), "was taken as its header" in notice) == (1, True)
    assert len(notes("a.csv", table, first_row=FirstRow.HEADER)) == 1
    chosen = notes("a.csv", table, first_row=FirstRow.DATA)
    assert [title for title, _ in chosen] == [row.partition(",")[0] for row in rows]


def test_a_header_that_protects_its_rows_is_never_data():
    entry = only("a.csv", "Name,Classification\nPay,restricted", first_row=FirstRow.DATA)

    assert entry.labels == {"classification": Level.RESTRICTED}


def test_the_first_row_is_chosen_by_command_and_beside_the_preview(owner, tmp_path):
    files = {"a.csv": "Oat milk\nRye bread"}

    dry = import_notes(owner, save(tmp_path / "in", files), "--first-row", "data", "--dry-run")
    page = choices_on(preview(owner, files)).send(first_row="data")

    assert dry.counts == counts(confirm(page)) == {"created": 2}


def test_a_subject_is_found_but_not_the_one_that_an_agent_gives_by_default(owner, agent, tmp_path):
    files = {
        "tickets.csv": "Subject,Status,Description\nPrinter jams,Open,After lunch",
        "mail.csv": "Subject,Body\nZeppelin,See you at eight",
        "Term/Essay.md": "---\nsubject: Numismatics\nthread: Polyester\nsource: A\n---\nDue.",
    }
    import_notes(owner, save(tmp_path / "in", files))
    agent.remember_about_user(fact="I like rhubarb.")

    for query, title in [
        ("printer", "Printer jams"),
        ("Zeppelin", "See you at eight"),
        ("Numismatics", "Essay"),
        ("Polyester", "Essay"),
    ]:
        assert agent.recall(query=query)["results"][0]["title"] == title
    assert titled("Printer jams").subject == "Printer jams"
    assert owner.user.username in agent.recall(query=owner.user.username)["unmatched"]


def test_a_row_of_units_or_totals_is_pointed_out():
    table = "Nr,Task,Owner,Cost\n,,,€\n1,Paint,Zoë,12\n2,Sweep,,\n3,Mend,Bo,3\nTotal,,,15"

    entries, _ = read("a.csv", table)

    doubted = [each.body for each in entries if "units or totals" in "".join(each.warnings)]
    assert doubted == ["Cost: €", "Nr: Total\nCost: 15"]


def test_an_id_that_gained_a_decimal_point_is_the_same_id(owner, tmp_path):
    import_notes(owner, save(tmp_path / "in", {"a.csv": "id,body\n1,One\n2,Two"}))

    again = import_notes(owner, save(tmp_path / "in", {"a.csv": "id,body\n1.0,One\n2.0,Second"}))

    assert again.counts == {"updated": 2}


def test_columns_can_be_chosen():
    one = only("a.csv", POLICIES, text_columns=["description"], title_column="Notes")
    two = only("a.csv", POLICIES, text_columns=["Notes", "Description"])

    assert (one.title, one.body) == ("checked by Ann", "Money back within 30 days")
    assert one.properties == {"Title": "Refunds"}
    assert two.body == "Notes: checked by Ann\nDescription: Money back within 30 days"


def test_other_columns_update_the_same_notes_and_a_slip_imports_nothing(owner, tmp_path):
    folder = save(tmp_path / "in", {"a.csv": SUPPLIERS, "b.csv": "Size,Price\nS,1\nS,2"})

    slip = import_notes(owner, folder, "--text-column", "Note")
    assert "No table has a column 'Note'. There are: 'Name', 'Status', 'Notes'" in slip.failure
    assert import_notes(owner, folder).counts == {"created": 4}
    chosen = ("--text-column", "Notes", "--text-column", "Price", "--title-column", "Status")
    assert import_notes(owner, folder, *chosen).counts == {"updated": 4}
    assert titled("Paused").body == "Ask for the trade discount"


def test_a_row_is_known_by_a_name_that_no_other_has(owner, tmp_path):
    folder = save(tmp_path / "in", {"a.csv": SUPPLIERS + "Twin,New,One\nTwin,New,Two\n"})
    import_notes(owner, folder)
    rewrite(folder / "a.csv", "Fernway,Active", "Twin,New,Zero\nFernway,Closed")

    assert import_notes(owner, folder).counts == {"created": 1, "updated": 1, "unchanged": 3}
    assert "Status: Closed" in titled("Fernway").body


@pytest.mark.parametrize("is_moved", [False, True])
def test_rows_that_were_stored_as_one_cell_get_the_rest(
    owner, agent, tmp_path, monkeypatch, is_moved
):
    folder = save(tmp_path / "in", {"a.csv": SUPPLIERS})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Columns, "entry", Columns.text_only_entry)
        earlier_release.setattr(Columns, "key", lambda self, row: None)
        import_notes(owner, folder)
    edited = titled("Ask for the trade discount").note_id
    agent.edit_note(note_id=str(edited), operation="append", content="It is 5%.")
    folder = folder.rename(tmp_path / "moved") if is_moved else folder

    assert import_notes(owner, folder).counts == {"updated": 1, "skipped": 1}
    assert import_notes(owner, folder).counts == {"unchanged": 1, "skipped": 1}
    assert (len(contents(owner)), titled("Fernway").properties) == (2, "")


@pytest.mark.parametrize(
    ("rows", "bodies"),
    [
        ('"Ship it" she said\ta\nNext\tb', ['"Ship it" she said', "Next"]),
        ('"Never closed\ta\nNext\tb', ['"Never closed', "Next"]),
        ('"Opens\ta\nA pipe of 12"\tb', ['"Opens', 'A pipe of 12"']),
        ('"Opens\tcloses"', ['"Opens']),
        ('"As Excel\nsaves ""it"""\ta\nNext\t"b\nc"', ['As Excel\nsaves "it"', "Next"]),
    ],
)
def test_a_tsv_cell_may_start_with_a_quotation_mark(rows, bodies):
    assert [body for _, body in notes("a.tsv", f"body\tremark\n{rows}")] == bodies
