"""No way of placing quotation marks, separators and line breaks loses a row unreported."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prag_ray.data.read.source import Source
from prag_ray.data.read.streams import Remarks

TEXT = st.lists(
    st.sampled_from(['"', '"', ",", "\t", ";", "\n", " ", "\\", "word", "12"]), max_size=6
).map("".join)
TABLES = st.tuples(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=8),
    st.sampled_from(",\t;"),
    st.sampled_from(
        ["item text", "item rating text", "item text rating", "item title text rating"]
    ),
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("quotes") / "a.csv"

    def run(content):
        file.write_text(content, encoding="utf-8")
        aside, remarks = [], Remarks()
        with Source(str(file)).stream(lambda *row: aside.append(row[2]), remarks=remarks) as stream:
            rows = [
                [c or "" for c in row.values()] for row in stream.reader().read_all().to_pylist()
            ]
        return rows, aside, remarks.warnings

    return run


def table(texts, header):
    cells = (
        {"item": f"sku-{n}", "rating": "4", "title": a, "text": b} for n, (a, b) in enumerate(texts)
    )
    return [header.split(), *([row[name] for name in header.split()] for row in cells)]


@settings(max_examples=250)
@given(TABLES)
def test_a_file_without_quoting_has_every_row_read_or_set_aside(read, drawn):
    texts, separator, header = drawn
    lines = map(separator.join, table(texts, header))
    rows, aside, warnings = read("\n".join(lines) + "\n")
    found = [row[0] for row in rows] + [text.split(separator)[0] for text in aside]
    ids = [f"sku-{n}" for n in range(len(texts))]
    assert warnings or sorted(id_ for id_ in found if id_ in ids) == ids, (drawn, rows, aside)


@settings(max_examples=150)
@given(TABLES)
def test_a_properly_quoted_file_is_read_as_it_was_written(read, drawn):
    texts, separator, header = drawn
    rows = table(texts, header)
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    assert read(text.getvalue())[:2] == (rows[1:], [])


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('"Big" pot', '"Big" pot'),
        ('"a "big", red pot"', None),
        ('"a \\"big\\", red pot"', 'a "big", red pot'),
        ('"Never closed', '"Never closed'),
    ],
)
def test_one_odd_row_among_many_costs_no_other(read, line, text):
    plain = [f"i{n},4,Fine\n" for n in range(3000)]
    rows, aside, _ = read(
        "".join(["item,rating,text\n", f"a,5,{line}\n", *plain, 'b,1,Only 12"\n'])
    )
    assert len(rows) + len(aside) == 3002
    assert rows[0][2] == text if text else aside == [f"a,5,{line}"]


def test_a_quoted_text_with_many_lines_of_numbers_is_one_row(read):
    rows = [["7", "4", "Fine, really", "1700000000"]] * 30 + [
        ["8", "4", "Scores:" + "\n1, 2, 3" * 9, "1"]
    ]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [["item", "rating", "text", "time"], *rows]
    )
    assert read(text.getvalue()) == (rows, [], [])


def test_a_repeated_header_is_no_row(read):
    assert read("item,text\na,One\n\ufeffitem,text\nb,Two\nitem,text") == (
        [["a", "One"], ["b", "Two"]],
        [],
        [],
    )
