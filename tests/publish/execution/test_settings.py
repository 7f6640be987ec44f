import pytest

from rmtlib.publish.execution.settings import distribute, points, read_mapping


def test_a_section_overrides_shared_values(tmp_path):
    (tmp_path / "p.yml").write_text("n: 8\nlabel: no\nb:\n  n: 9\n")
    book = {"a": ["n", "label"], "b": ["n"], "c": []}
    shares = distribute(read_mapping(tmp_path / "p.yml"), book)
    assert shares == {"a": {"n": "8", "label": "no"}, "b": {"n": "9"}, "c": {}}


def test_a_grid_is_a_product_in_which_lists_stay_lists():
    assert points({"digits": [[1, 7], [3, 8]], "n": 4}) == [
        {"digits": [1, 7], "n": 4},
        {"digits": [3, 8], "n": 4},
    ]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("n: [8, 16]\ngamma: 1\nn: [32]", "n"),
        ("seed: 1\n'seed': 1", "seed"),
        ("mnist:\n  n: 8\n  n: 9", "n"),
        ("mnist: {n: 8}\nmnist: {seed: 1}", "mnist"),
    ],
)
def test_a_repeated_key_is_refused(tmp_path, text, key):
    (tmp_path / "p.yml").write_text(text)
    with pytest.raises(ValueError, match=f"p.yml: {key} is given twice"):
        read_mapping(tmp_path / "p.yml")
