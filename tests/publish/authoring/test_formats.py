import csv
import html
import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rmtlib.publish.authoring.formats import csv_table, escape


@given(st.text("ab1 \n<>&*_`$[](){}|\\#!~:-.α", min_size=1).filter(str.strip))
def test_escaped_text_renders_as_itself(text):
    rendered = MarkdownIt().render(escape(text)).strip().removeprefix("<p>").removesuffix("</p>")
    assert "<" not in rendered
    assert html.unescape(rendered) == " ".join(text.split())


def test_csv_guards_formulas_and_leaves_numbers_alone():
    text = csv_table([["=1+1", " @x", "-1+2", "-3.5", -2, None, 'a,"b"\nc']])
    row = ["'=1+1", "' @x", "'-1+2", "-3.5", "-2", "", 'a,"b"\nc']
    assert list(csv.reader(io.StringIO(text))) == [row]
