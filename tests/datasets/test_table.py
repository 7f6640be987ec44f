import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.stats import multivariate_normal

from rmtlib import resources
from rmtlib.datasets import _sheet, example_table, load_table

CLEAN = """group,size,cost
café,0.5,1200.25
thé vert,-1.25,30
café,2,45.5
thé vert,0.125,7
"""
X = np.array([[0.5, 1200.25], [-1.25, 30], [2, 45.5], [0.125, 7]])
Y = ["café", "thé vert"] * 2
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Save text, bytes or a dictionary of arrays, and load it as a table."""
    folder = tmp_path_factory.mktemp("my files")

    def load(content, label="group", **options):
        if isinstance(content, dict):
            np.savez_compressed(path := folder / "table.npz", **content)
        else:
            path = folder / "table.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(path, label, **options)

    return load


def with_column(name, *cells):
    lines = CLEAN.splitlines()
    return "".join(f"{cell},{line}\n" for cell, line in zip([name, *cells], lines, strict=True))


def with_labels(*labels):
    return "group,x\n" + "".join(f"{label},{i * i}.5\n" for i, label in enumerate(labels))


def noted(table, text):
    return any(text in note for note in table.notes)


SAVED_AS = {
    "clean": (CLEAN, ""),
    "tabs": (CLEAN.replace(",", "\t"), "tabs"),
    "decimal commas": (GERMAN, "decimal marks"),
    "thousands points": (GERMAN.replace("1200", "1.200"), "semicolons"),
    "thousands commas": (CLEAN.replace("1200.25", '"1,200.25"'), ""),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), ""),
    "utf-16": (CLEAN.encode("utf-16"), ""),
    "cp1252": (CLEAN.encode("cp1252"), "Windows-1252"),
    "combining accents": (CLEAN.replace("é", "e\u0301", 1), ""),
    "tab-padded header": (CLEAN.replace("size,", "size\t,"), ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "blank rows": ("\n" + CLEAN.replace("30\n", "30\n,,\n  \n"), "Blank lines are skipped (3)"),
    "title": ("My study,,\n\n" + CLEAN, "Line 1 is skipped as a title or footer: 'My study'"),
    "footer": (CLEAN + "Source: me\n", "Line 6 is skipped"),
    "stray spaces": (CLEAN.replace(",", " , ").replace("café", '"café"'), ""),
    "letter case": (CLEAN.replace("group", "GROUP"), ""),
    "minus sign": (CLEAN.replace("-", "−"), ""),
    "trailing commas": (HEADER + "\n" + BODY.replace("\n", ",\n"), ""),
    "empty column": (with_column("gap", "", "", "NA", ""), "empty: 'gap'"),
    "unnamed index": (with_column("", 7, 3, 9, 1), "identifier: 'column 1'"),
    "id": (with_column("Patient ID", 70, 70, 12, 12), "identifier: 'Patient ID'"),
    "row numbers": (with_column("no", 3, 1, 2, 4), "identifier: 'no'"),
    "text column": (with_column("who", "Al", '"Bo, Jr"', "Cy", "Di"), "numbers: 'who'"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(load, form):
    content, note = SAVED_AS[form]
    table = load(content)
    assert_array_equal(table.X, X, strict=True)
    assert table.y.tolist() == Y
    assert table.features == ["size", "cost"]
    assert not note or noted(table, note)


@given(
    values=st.lists(st.floats(-1e9, 1e9), min_size=12, max_size=12, unique=True),
    dialect=st.sampled_from([(",", "."), (",", ","), (";", ","), ("\t", ","), ("\t", ".")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    name=st.text("aé€ßñ,;\"'<=", min_size=1, max_size=6),
    index=st.booleans(),
)
def test_what_pandas_writes_is_read_back_exactly(load, values, dialect, encoding, name, index):
    assume("€" not in name[1:])  # After é, ß or ñ, its cp1252 byte can make valid UTF-8.
    frame = pd.DataFrame(np.reshape(values, (4, 3)) + np.pi, columns=["a", "b", "c"])
    text = frame.assign(group=[name, "x"] * 2).to_csv(
        sep=dialect[0], decimal=dialect[1], index=index
    )
    table = load(text.encode(encoding))
    assert_array_equal(table.X, frame)
    assert table.y.tolist() == [name, "x"] * 2


@given(st.text('ab,;\t"\n\r 01.-', max_size=60), st.sampled_from([None, "a"]))
def test_any_text_gives_a_finite_table_or_one_line(load, text, label):
    try:
        assert np.isfinite(load(text, label).X).all()
    except ValueError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("body", [BODY, GERMAN.split("\n", 1)[1]])
def test_without_a_header_the_label_is_a_column_number(load, body):
    table = load(body, 1)
    assert_array_equal(table.X, X)
    assert (table.label, table.features) == ("column 1", ["column 2", "column 3"])
    assert noted(table, "Line 1 is read as data")


@pytest.mark.parametrize("header", ["", "0 1 2\n", "a b c\n"])
def test_a_bare_matrix_keeps_all_its_rows(load, header):
    matrix = np.random.default_rng(0).normal(size=(5, 3))
    table = load(header + "\n".join(" ".join(map(str, row)) for row in matrix), None)
    assert_array_equal(table.X, matrix)
    assert table.y is None


@pytest.mark.parametrize("name", ["€", "α", "猫"])
def test_utf_8_is_never_taken_for_another_encoding(load, name):
    assert load(with_labels(name, "b", name, "b")).y[0] == name


def test_labels_stay_text(load):
    table = load(with_labels(*["NA", "01", "1", "1.0", "na"] * 2))
    assert table.y.tolist() == ["NA", "01", "1", "1", "na"] * 2
    assert noted(table, "not as a missing label: 'NA', 'na'")
    assert noted(table, "alike: 'NA', 'na'")
    assert noted(table, "fewer than 10 samples")


def test_doubtful_columns_are_kept_with_a_note(load):
    assert noted(load(with_column("size", 5, 1, 9, 9)), "share a name, and all are kept: 'size'")
    assert noted(load(with_column("t", 10, 25, 70, 71)), "Kept, though increasing")
    assert noted(load(with_column("Class", 0, 1, 0, 1), None), "named like a label: 'Class'")
    assert "body mass index" in load(with_column("body mass index", 22, 31, 19, 22)).features
    assert_array_equal(load(with_column("ok", *["TRUE", "false"] * 2)).X[:, 0], [1, 0, 1, 0])


def test_ignore_leaves_out_a_column_with_missing_values(load):
    table = load(CLEAN.replace("30", "?"), ignore="Cost")
    assert_array_equal(table.X, X[:, :1])
    assert noted(table, "on request: 'cost'")


def test_npz_takes_one_matrix_and_never_leaks_another_array_into_it(load):
    images = np.random.default_rng(0).integers(256, size=(4, 2, 3), dtype=np.uint8)
    table = load({"images": images, "y": np.array([[0.0], [1.0]] * 2), "w": np.ones(4)}, "Y")
    assert_array_equal(table.X, images.reshape(4, 6).astype(float), strict=True)
    assert table.y.tolist() == ["0", "1"] * 2
    assert noted(table, "nor the label: 'w'")
    assert noted(table, "more features (6) than samples (4)")


def test_npz_of_vectors_is_one_column_an_array(load):
    table = load({"size": X[:, 0], "cost": X[:, 1], "group": np.strings.encode(Y)})
    assert_array_equal(table.X, X)
    assert table.y.tolist() == Y


REFUSED = [
    ("", "empty"),
    (HEADER, "at least 4 rows"),
    (b"PK\3\4\0\0\x81\xff", "not text"),
    (CLEAN.replace("group", "groups"), "did you mean 'groups'"),
    (CLEAN.replace("size", "group"), "2 columns are named 'group'"),
    ("\n" + CLEAN.replace("30", ""), "line 4, column 'cost' has a missing value"),
    (CLEAN.replace("30", "3O"), "line 3, column 'cost' has '3O'"),
    (CLEAN.replace("30", "1e999"), "'1e999', not a finite number"),
    (CLEAN.replace(",30", ""), "line 3 has 2 cells but line 1 has 3"),
    (CLEAN.replace("45.5", "45,5"), "line 4 has 4 cells"),
    (CLEAN.replace("30", '"30'), "line 3 cannot be read"),
    (CLEAN + CLEAN, "line 6"),
    ("group;x\n" + "a;1,234\nb;15\n" * 2, "'1,234' on line 2 may have decimals"),
    ("group;x\n" + "a;1.234\nb;15\n" * 2, "'1.234' on line 2 may have decimals"),
    ("group,x\n" + "a,5 kg\nb,6 kg\n" * 2, "no column of numbers.*'x'"),
    (with_labels(*"aaaa"), "single class"),
    (with_labels(*"aaab"), "class 'b' has only one sample, on line 5"),
    (with_labels("a", "a", "", "b", "b"), "empty on line 4"),
    (with_labels(0.1, 0.2, 0.3, 0.4), "like a measurement"),
    ({"X": X, "group": np.array(Y, dtype=object)}, "pickles are never loaded"),
    ({"X": X + 1j, "group": Y}, "real numbers"),
    ({"X": X.T, "group": Y}, "'group' has 4 rows but .* has 2"),
    ({"X": X, "group": np.eye(4)}, r"shape \(4, 4\)"),
    ({"X": X, "group": [0, 0, 1, np.nan]}, "empty on row 4"),
    ({"a": X, "b": X, "group": Y}, "several matrices"),
    ({"X": np.where(X == 30, np.nan, X), "group": Y}, r"row 2, column 'X\[1\]' has a missing"),
    ({"X": np.zeros((40_001, 2)), "group": Y}, "limit of 40,000 rows"),
    ("group,x\n" + "a,1\n" * 40_001, "limit of 40,000 rows"),
    ("group" + ",1" * 6000, "limit of 5,000 columns"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_is_one_line_that_names_the_file_and_the_cause(load, content, cause):
    with pytest.raises(ValueError, match=rf"table\.(csv|npz): .*{cause}") as caught:
        load(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "Total,1.375,1282.75\n", "line 6 is the total"),
        ("#DIV/0!,5,2\n" + "1.5,7,3\n" * 4, "line 1, column 'column 1' has '#DIV/0!'"),
    ],
)
def test_without_a_label_an_odd_first_or_last_row_is_not_swallowed(load, content, cause):
    with pytest.raises(ValueError, match=cause):
        load(content, None)


@pytest.mark.parametrize(
    "content", [CLEAN * 20_000, {"X": np.zeros((1000, 200))}], ids=["csv", "npz"]
)
def test_the_size_limit_counts_unpacked_bytes(load, monkeypatch, content):
    monkeypatch.setattr(_sheet, "MAX_MEGABYTES", 1)
    with pytest.raises(ValueError, match="limit of 1 MB"):
        load(content)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.xlsx", "as CSV"), ("a.npz", "not an NPZ"), ("b.csv", "no such file")]
)
def test_other_files_are_refused(tmp_path, name, cause):
    (tmp_path / name.replace("b", "a")).write_text("hello")
    with pytest.raises(ValueError, match=cause):
        load_table(tmp_path / name)


def test_the_example_is_its_scripts_output_and_has_the_stated_best_error():
    folder = resources.root() / "data"
    script = runpy.run_path(str(folder / "make_example.py"))
    assert script["example_text"]() == (folder / "example.csv").read_text()
    table = example_table()
    assert (table.X.shape, set(table.y), table.notes) == ((600, 40), {"control", "treated"}, [])

    a, b = map(multivariate_normal, script["MEANS"], script["COVARIANCES"])
    from_a, from_b = a.rvs(10_000, random_state=0), b.rvs(10_000, random_state=1)
    errors = [a.logpdf(from_a) < b.logpdf(from_a), b.logpdf(from_b) < a.logpdf(from_b)]
    assert np.mean(errors) == pytest.approx(0.14, abs=0.01)
