"""Tables as people save them."""

import csv
import zipfile
from pathlib import Path

import openpyxl
import pytest

from mocapstyle import MocapError
from mocapstyle.tagging import sheets
from tests.libraries import tags_by_name

EXPECTED = {"walk": ["style=âgé"], "run": ["style=sad 10:40"]}
ROWS = [["walk", "âgé", None, None], ["run", "sad", 10, 40]]


def workbook(path, *tables):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the shoot"])
    for table in tables:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
    book.save(path)
    return path


def text(encoding, separator=","):
    def write(path, table):
        with Path(path).open("w", encoding=encoding, newline="") as stream:
            csv.writer(stream, delimiter=separator).writerows(table)
        return path

    return write


@pytest.mark.parametrize("command", ["teach", "import_tags"])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("log.xlsx", workbook),
        ("log.csv", text("cp1252", ";")),
        ("log.txt", text("utf-16", "\t")),
        ("log.csv", text("utf-8")),
    ],
)
def test_a_shoot_log(small, command, name, write):
    table = [["Shoot 4", "Stage B"], [], ["Take Name", "Style", "In", "Out"], ["take_07", "old"], *ROWS]
    report = getattr(small, command)(write(name, table))
    assert ([each.path for each in report.unmatched], tags_by_name(small)) == (["take_07"], EXPECTED)


@pytest.mark.parametrize("suffix", [".bvh", ".BVH", ".c3d", ".fbx", ".tak"])
def test_the_file_column_is_the_one_whose_cells_name_clips(small, suffix):
    rows = [[style, start, end, name + suffix] for name, style, start, end in ROWS]
    small.teach(text("utf-8")("log.csv", [["style", "Frame In", "Frame Out", "Aufnahme"], *rows]))
    assert tags_by_name(small) == EXPECTED


def test_a_column_of_actions_is_not_taken_for_the_files(small):
    small.teach(text("utf-8")("log.csv", [["Action", "Clip"], ["run", "walk"], ["kick", "run"]]))
    assert tags_by_name(small) == {"walk": ["action=run"], "run": ["action=kick"]}


def test_every_sheet_of_a_workbook_is_read(small):
    header = ["Clip", "style", "in", "out"]
    small.teach(workbook("log.xlsx", [header, ROWS[0]], [header, ["run", "sad", 10.0, 40.0]]))
    assert tags_by_name(small) == EXPECTED


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([["one", "two"], ["walk", "run"], ["kick", "wave"]], "both name clips"),
        ([["walk", "old"], ["run", "sad"]], "it has no header"),
        ([["clip", "style", "In (s)", "Out (s)"], ["walk", "old", 1, 2]], "in frames, not in 's'"),
        ([["Tuesday", "Ann"], ["Aufnahme", "style"], ["walk", "old"]], "may both be its header"),
        (
            [["clip", "style", "in", "out"], ["walk", "old", "00:00:01:10", "00:00:02:00"]],
            "line 2: start is '00:00:01:10'",
        ),
    ],
)
def test_a_table_that_is_ambiguous_teaches_nothing(small, table, message):
    with pytest.raises(MocapError, match=message):
        small.teach(text("utf-8")("log.csv", table))
    assert small.info().labels == 0


def test_a_workbook_that_is_broken_or_inflates_is_refused(small, monkeypatch):
    Path("log.xlsx").write_text("file,style\nwalk,old\n")
    with pytest.raises(MocapError, match="cannot be read as an Excel workbook"):
        small.teach("log.xlsx")
    monkeypatch.setattr(sheets, "MAX_BYTES", 2**20)
    with zipfile.ZipFile(workbook("log.xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " " * 2**21)
    with pytest.raises(MocapError, match="limit of 1 MB"):
        small.teach("log.xlsx")


def test_a_merged_cell_counts_for_each_of_its_rows_and_a_bad_cell_costs_only_itself(small):
    book = openpyxl.Workbook()
    table = [
        ["Clip", "Actor", "Notes", "In (frame)", "Out (frame)"],
        ["walk", "Ann", "long " * 50],
        ["run", None, "#N/A", 10, 40],
    ]
    for row in table:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("log.xlsx")
    reasons = [each.reason for each in small.teach("log.xlsx").unmatched]
    assert ("line 2: notes" in reasons[0], "line 3: notes is the spreadsheet's error" in reasons[1]) == (True, True)
    assert tags_by_name(small) == {"walk": ["actor=Ann"], "run": ["actor=Ann 10:40"]}
