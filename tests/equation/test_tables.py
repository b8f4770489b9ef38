"""Tables as people save them."""

import zipfile
from importlib.resources import files

import numpy as np
import pytest
from ruamel.yaml import YAML

from atoll import Rejected
from atoll.tasks.bundled.equation.discovery.naming import variables_for
from atoll.tasks.bundled.equation.discovery.settings import Settings
from atoll.tasks.bundled.equation.discovery.splits import split_rows
from atoll.tasks.bundled.equation.discovery.table import read_table
from tests.equation.tables import rows_of

SPEC = YAML(typ="safe").load(
    files("atoll.tasks").joinpath("bundled/equation/task.yaml").read_text()
)
ROWS = [[2.5, -4, 1200.25], [0.5, 1, 1.5]]


def settings(**params):
    return Settings.of({**SPEC["params"], "target": "y", **params})


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **params):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_table(path, settings(**params))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.5,2.5\n1,-4\n1.5,1200.25\n",
        "\ufeffx;y\r\n0,5;2,5\r\n1;-4\r\n1,5;1.200,25\r\n",
        "x\ty\r0,5\t2,5\r1\t\u22124\r1,5\t1\u00a0200,25",
        'x, y\n"0,5","2,5"\n1,-4\n"1,5","1200,25"\n',
        'x,y\n.5,+2.5\n1.,-4E0\n1.5,"1,200.25"\n',
        "Run 7, 2024\nOperator,Ada\nRate,100\n\nx,y\nm,s\n0.5,2.5\n,\n\n1,-4\n1.5,1200.25\nEnd\n",
        "sep=;\nx;y;\n0,5;2,5;\n1;-4;\nx;y;\n1,5;1200,25;\n",
        "# x y\n0.5   2.5\n  1  -4\n1.5 1200.25\n",
        ",x,y,who\n0,0.5,2.5,a\n1,1,-4,b\n2,1.5,1200.25,c\n3,3,1198.75,Total\n",
        "id,x,y\na,0.5,2.5\nb,1,-4\nc,1.5,1200.25\nMean,1,399.6\nStd. Dev.,0.5,693\nMax,2,9\n",
        "id,x,y\na,0.5,2.5\nSubtotal,0.5,2.5\nb,1,-4\nc,1.5,1200.25\nSubtotal,2.5,1196.25\n",
        "x,unit,y\n0.5,min,2.5\n1,min,-4\n1.5,min,1200.25\n",
        "kind,x,y\nfree,0.5,2.5\ntotal,1,-4\ntotal,1.5,1200.25\n",
        'x,y,note\n0.5,2.5,"two\nlines, 3"\n1,-4,\n1.5,1200.25,\nx,the position\n',
        "x,y,rare\n0.5,2.5,\n7,NA,\n1,-4,3\n,9,\n#DIV/0!,1,\n1.5,1200.25,\n",
    ],
)
def test_every_spelling_gives_the_same_numbers(read, text):
    table = read(text)
    assert (table.columns, table.rows.tolist()) == (["y", "x"], ROWS)


def test_what_is_left_out_is_stated(read):
    assert read("x,y,who\nm,s,\n1,2,a\n2,,b\n3,4,c\n").notes == [
        "Rows of text or totals left out: 1.",
        "Column 'who' does not hold numbers, and is left out.",
        "Rows left out for an empty or missing value: 1.",
    ]


@pytest.mark.parametrize(("decimal", "value"), [("point", 1.234), ("comma", 1234)])
def test_an_ambiguous_number_takes_an_option(read, decimal, value):
    text = "x;y\n1;7\n2;1.234\n"
    with pytest.raises(Rejected, match=r"line 3: '1\.234' could .* params\.decimal"):
        read(text)
    assert read(text, decimal=decimal).rows[0, 1] == value


def test_other_encodings_take_an_option(read):
    content = "Temp (°C);y\n1;2\n".encode("cp1252")
    with pytest.raises(Rejected, match=r"params\.encoding=cp1252"):
        read(content)
    assert read(content, encoding="cp1252").columns == ["y", "Temp (°C)"]


@pytest.mark.parametrize(
    ("text", "params", "message"),
    [
        ("", {}, "no row of column names"),
        ("1,2\n3,4\n", {}, "no row of column names"),
        ("x,y\n", {}, "no rows of numbers"),
        ("a,b\n1,2\n", {}, "no column is 'y'. There are: 'a', 'b'"),
        ("a,b\n1,2\n", {"target": None}, "name the column to explain"),
        ("x,x,y\n1,2,3\n", {}, "two columns are named 'x'"),
        ("x,y\n1,low\n2,high\n", {}, "'y' does not hold plain numbers"),
        ("x,y\n1,2\n2,3\n3,<0.1\n", {}, "line 4: '<0.1' in column 'y' is not a number"),
        ("x;y\n1;2,5\n2;3.5\n3;1,5\n", {}, "line 3: '3.5' in column 'y'"),
        ("x,y\n1,5,2,5\n", {}, "line 2: this row has 4 cells under 2 column names"),
        ("x,y\n1,2\n\ny,x\n3,4\n", {}, "line 4: another table starts here"),
        ('x,y,note\n1,2,\n2,3,"open\n3,4,\n4,5,\n', {}, "line 3: a quote is left open"),
        ("x,y\n1,2\n", {"inputs": ["w"]}, "params.inputs: no column is 'w'"),
        ("x,y\n1,2\n", {"inputs": "y"}, "must not include the target"),
        ("x,y\n1,2\n", {"name": "fake.xlsx"}, "cannot be read as a workbook"),
        ("x,y\n1,2\n", {"encoding": "rot13"}, "it is not rot13 text"),
        ("x,y\n1,2\n", {"test": 2}, "params.test must be"),
    ],
)
def test_a_bad_table_gets_a_message(read, text, params, message):
    with pytest.raises(Rejected, match=message):
        read(text, **params)


def write_workbook(path, sheets):
    def cell(value):
        is_text = isinstance(value, str)
        return (
            f'<c t="inlineStr"><is><t>{value}</t></is></c>' if is_text else f"<c><v>{value}</v></c>"
        )

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{office}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    main = f'<Relationship Id="a" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            text = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{name}.xml", text)


def test_a_workbook_gives_the_sheet_that_has_the_target(tmp_path):
    data = [["Results"], [], ["x", "y"], [0.5, 2.5], [1, "-4"], [], [1.5, 1200.25]]
    sheets = {"Blank": [], "About": [["Read me"]], "Data": data, "Old": [["x", "y"], [7, 8]]}
    write_workbook(path := tmp_path / "book.xlsx", sheets)
    assert read_table(path, settings()).rows.tolist() == ROWS
    assert read_table(path, settings(sheet="Old")).rows.tolist() == [[8], [7]]


def test_any_heading_gets_a_python_name_of_its_own():
    columns = ["Temp (°C)", "Temp [K]", "lambda", "2θ", "np", "%", "µ", "μ", 'a"""\\b', "sin(x)"]
    variables = variables_for(columns, {"Temp [K]": {"description": "of the bath"}})
    names = ["Temp", "Temp_2", "lambda_", "x_2θ", "np_", "x", "μ", "μ_2", "a_b", "sin_x"]
    assert [variable.name for variable in variables] == names
    assert (variables[0].unit, variables[1].description) == ("°C", "of the bath")


def test_splits_share_no_row_and_the_extremes_are_out_of_domain():
    rows = rows_of("x + z", count=1000)
    splits, notes = split_rows(rows, settings())
    assert [part.shape[1] for part in splits.values()] == pytest.approx([600, 150, 150, 100], abs=3)
    assert (sorted(np.hstack(list(splits.values()))[0]), notes) == (sorted(rows[0]), [])
    inside = np.hstack([splits[name][1:] for name in ("search", "validation", "test")])
    low, high = inside.min(axis=1, keepdims=True), inside.max(axis=1, keepdims=True)
    assert ((splits["ood"][1:] < low) | (splits["ood"][1:] > high)).any(axis=0).all()


def test_a_small_table_holds_nothing_out_and_says_so():
    splits, notes = split_rows(rows_of("x", count=8), settings())
    assert list(splits) == ["search"]
    assert "validation, test, ood" in notes[0]
