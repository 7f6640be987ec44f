import csv
import html
import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rmtlib.publish.formats import csv_table, escape, latex_table
from rmtlib.publish.links import find_labels, place_labels, resolve


@given(st.text("ab1 \n<>&*_`$[](){}|\\#!~:-.α", min_size=1).filter(str.strip))
def test_escaped_text_renders_as_itself(text):
    rendered = MarkdownIt().render(escape(text)).strip().removeprefix("<p>").removesuffix("</p>")
    assert "<" not in rendered
    assert html.unescape(rendered) == " ".join(text.split())


def test_csv_guards_formulas_and_leaves_numbers_alone():
    text = csv_table([["=1+1", " @x", "-1+2", "-3.5", -2, None, 'a,"b"\nc']])
    row = ["'=1+1", "' @x", "'-1+2", "-3.5", "-2", "", 'a,"b"\nc']
    assert list(csv.reader(io.StringIO(text))) == [row]


def test_latex_is_ascii_and_escaped():
    text = latex_table([["α′", "K̂ ‖μ‖²"], ["[50%] & _", r"\input{x}"]], "lr")
    assert text.isascii()
    assert r"\ensuremath{\alpha}' & \ensuremath{\hat{K}}" in text
    assert r"{}[50\%] \& \_ & {\textbackslash}input\{x\} \\" in text


def test_examples_in_code_are_neither_labels_nor_links():
    text = "`[Figure](#fig-a)`\n\n```text\n$$ <!-- eq-a -->\n[x](#cite-y)\n```\n"
    assert resolve(place_labels(text), {"fig-a": "numref"}, "a", alone=True) == text


def test_a_link_after_a_directive_is_still_resolved():
    text = place_labels(
        "```{note}\nhi\n```\n\n$$\nx\n$$ <!-- eq-a -->\n\n[by](#eq-a) `x`\n```\ny\n```"
    )
    assert "by {eq}`eq-a`" in resolve(text, find_labels([text]), "a", alone=False)


def test_an_interval_before_a_bracket_is_no_link():
    text = r"$\mathbb E[g](x)$ and $$f[a](b)$$"
    assert resolve(text, {}, "a", alone=True) == text
