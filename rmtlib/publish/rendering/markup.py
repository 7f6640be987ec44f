"""How labels and links are written in a chapter's Markdown."""

import re

STATEMENTS = (
    *("theorem", "corollary", "lemma", "proposition"),
    *("assumption", "remark", "definition", "exercise"),
)
# Code is matched first, so that examples of this very syntax are left alone.
CODE = r"(?P<code>(?P<ticks>`+)(?s:.*?)(?P=ticks))|"
COMMENT = r" *<!-- *(?P<label>[\w-]+) *-->"
_FORMULA = r"\$\$(?P<formula>(?s:(?!\$\$).)*?)"
EQUATION = re.compile(CODE + _FORMULA + r"\$\$" + COMMENT)
# A link to a label, to a page or to both. A citation can have its source's address in front.
_TARGET = r"#[\w:-]+|[\w./-]+\.(?:md|ipynb)(?:#[\w-]+)?|[^\s()#]+#cite-[\w:-]+"
LINK = re.compile(CODE + r"(?<!!)\[(?P<text>[^\[\]]*)\]\((?P<target>" + _TARGET + r")\)")
# The words of a link that say no more than what it leads to. They get a number.
KIND = re.compile(rf"(?i)(the )?({'|'.join(STATEMENTS)}|figure|table)|")

_NUMBER = r"\d+\.\d+"
_SPAN = r'<span id="(?P<label>[\w-]+)"></span>'
_ANCHOR = re.compile(CODE + _SPAN)
_NUMBERED_EQUATION = re.compile(CODE + _SPAN + r"\n" + _FORMULA + rf"\\tag\{{{_NUMBER}\}}\n\$\$")


def with_comments(text: str) -> str:
    """Turn the anchors that Jupyter needs back into comments, and drop the equations' numbers."""
    text = _NUMBERED_EQUATION.sub(
        lambda m: m["code"] or f"$${m['formula']}$$ <!-- {m['label']} -->", text
    )
    return _ANCHOR.sub(lambda m: m["code"] or f"<!-- {m['label']} -->", text)


def bare_words(words: str, is_equation: bool) -> str:
    """Return the words of a link, without the number that was written into them for Jupyter."""
    if is_equation:
        return re.sub(rf"\s*\({_NUMBER}\)$", "", words)
    kind = re.sub(rf"\s{_NUMBER}$", "", words)
    return kind if KIND.fullmatch(kind) else words


def bare_title(text: str, kind: str) -> str:
    """Return a statement without the number that was written into its title for Jupyter."""
    return re.sub(rf"(?i)^(\*\*{kind}) {_NUMBER}\b", r"\1", text)
