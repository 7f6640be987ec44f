"""Turn an executed notebook, written for Jupyter, into a MyST notebook for the book."""

import copy
import json
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rmtlib.publish.authoring import claims
from rmtlib.publish.authoring.formats import escape, fence_around, one_line
from rmtlib.publish.authoring.sources import tagged
from rmtlib.publish.execution import results
from rmtlib.publish.rendering import repository
from rmtlib.publish.rendering.markup import STATEMENTS, bare_title, with_comments

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_PIXELS_PER_INCH = 110  # of a figure on a screen that is wide enough
_SLIDER = re.compile(r'<label class="slider">.*</label>', re.DOTALL)
_SOLUTION_TITLE = re.compile(r"^\*\*Solution\.?\*\*\s*")
_FIRST_LINE = re.compile(r"\s*(?:\*\*(?P<title>.+?)\.?\*\*)?\s*(?:<!-- *(?P<label>[\w-]+) *-->)?")


def with_outputs(source: NotebookNode, executed: NotebookNode) -> NotebookNode:
    """Return the current source, whose prose may be newer, with the outputs of an execution."""
    notebook = copy.deepcopy(source)
    ran = [cell for cell in executed.cells if cell.cell_type == "code"]
    injected = [cell for cell in ran if tagged(cell, "injected-parameters")]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    twins = [cell for cell in ran if cell not in injected]
    for cell, twin in zip(code, twins, strict=True):
        cell.update(outputs=twin.outputs, execution_count=twin.execution_count)
    for cell in injected:
        index = next(i for i, c in enumerate(notebook.cells) if tagged(c, "parameters"))
        tags = {"tags": ["injected-parameters"]}
        notebook.cells.insert(index + 1, new_code_cell(cell.source, id="injected", metadata=tags))
    notebook.nbformat_minor = executed.nbformat_minor
    notebook.metadata.kernelspec = _KERNEL
    notebook.metadata.language_info = executed.metadata.language_info
    return notebook


def directive(name: str, argument: str, body: str = "", options: Mapping[str, Any] = {}) -> str:
    """Return a MyST directive, fenced so that any other can stand inside it."""
    fence = fence_around(body, "~")
    lines = [f"{fence}{{{name}}} {argument}"]
    lines += [f":{key}: {value}" for key, value in options.items() if value]
    if body:
        lines += ["", body]
    return "\n".join([*lines, fence])


def claim_box(claim: Mapping[str, Any], label: str = "", footer: str = "") -> str:
    """Return a claim as an admonition in the colour of its verdict."""
    verdict = claims.short_verdict(claim).replace("_", "-")
    options = {"class": f"claim verdict-{verdict}", "name": label}
    return directive("admonition", claims.heading(claim), claims.body(claim) + footer, options)


def chapter_page(name: str, notebook: NotebookNode) -> NotebookNode:
    """Return the page of an executed chapter."""
    cells = _body(name, notebook)
    run = results.summarise(notebook)
    if run["changed"]:
        values = ", ".join(f"{key} = {run['parameters'][key]}" for key in run["changed"])
        cells.insert(1, directive("note", "", f"This page was run with {escape(values)}."))
    if links := repository.links(name):
        line = " · ".join(f"[{words}]({address})" for words, address in links.items())
        cells.insert(1, directive("container", "repository-links", line))
    cells.append(f"{{download}}`Download this chapter's notebook <../downloads/{name}.ipynb>`")
    return new_notebook(
        cells=[new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells],
        metadata={key: notebook.metadata[key] for key in ("kernelspec", "language_info")},
    )


def _body(name: str, notebook: NotebookNode) -> list[NotebookNode | str]:
    """Return a chapter's cells, with statements as blocks and each solution in a fold."""
    cells: list[NotebookNode | str] = []
    last_exercise = ""
    for is_solution, group in groupby(notebook.cells, lambda cell: tagged(cell, "solution")):
        if is_solution:
            cells.append(directive("solution-start", last_exercise, options={"class": "dropdown"}))
        for cell in group:
            kinds = [kind for kind in STATEMENTS if tagged(cell, kind)]
            if cell.cell_type == "code":
                cells += _code(name, cell)
            elif kinds:
                kind = kinds[0]
                label, block = _statement(kind, cell.source, f"{name}-{kind}-{len(cells)}")
                cells.append(block)
                if kind == "exercise":
                    last_exercise = label
            elif cell.cell_type == "markdown" and not tagged(cell, "remove-cell"):
                cells.append(_SOLUTION_TITLE.sub("", with_comments(cell.source)))
        if is_solution:
            cells.append(directive("solution-end", ""))
    return cells


def _statement(kind: str, text: str, default_label: str) -> tuple[str, str]:
    text = bare_title(with_comments(text), kind)
    first = _FIRST_LINE.match(text)
    assert first  # every part of the pattern is optional
    # "Theorem (Scores)" and "Theorem: Scores" name their kind for Jupyter; the book adds its own.
    title = re.sub(rf"(?i)^{kind}(?: *\((.*)\)$|[.:] *|$)", r"\1", first["title"] or "")
    label = first["label"] or default_label
    name = kind if kind == "exercise" else f"prf:{kind}"
    return label, directive(name, title, text[first.end() :].strip(), {"label": label})


def _code(chapter: str, cell: NotebookNode) -> Iterator[NotebookNode | str]:
    """Yield a code cell, then what it published as prose, with ordinary outputs in their place."""
    tags = cell.metadata.get("tags", [])
    if "injected-parameters" in tags or "remove-cell" in tags:
        return
    current = new_code_cell(cell.source, metadata={"tags": tags})
    if "parameters" in tags:
        prompts = {"code_prompt_show": "Show the default parameters", "code_prompt_hide": "Hide"}
        current.metadata.update(tags=["hide-input"], mystnb=prompts)
    items = [item for item in map(_item, cell.outputs) if item]
    if "hide-cell" in tags and items:
        current.metadata.update(tags=["hide-input"])
        body = "\n\n".join(_published(chapter, item) for item in items)
        yield current
        yield directive("admonition", "The details", body, {"class": "dropdown"})
        return
    for output in cell.outputs:
        if item := _item(output):
            if current.outputs or not tagged(current, "remove-input"):
                yield current
            yield _published(chapter, item)
            current = new_code_cell(metadata={"tags": ["remove-input"]})
        else:
            current.outputs.append(output)
    if current.outputs or not tagged(current, "remove-input"):
        yield current


def _item(output: NotebookNode) -> Mapping[str, Any] | None:
    """Return what an output publishes. A slider's frames are large, so only its HTML has them."""
    item = output.get("metadata", {}).get("rmtlib")
    control = _SLIDER.search(output.get("data", {}).get("text/html", ""))
    return item and {**item, "control": control[0] if control else ""}


def _published(chapter: str, item: Mapping[str, Any]) -> str:
    """Return what a chapter published, as MyST."""
    if item["kind"] == "claim":
        return claim_box(item, f"claim-{chapter}-{item['name']}")
    if item["kind"] == "figure":
        return _figure(chapter, item)
    if item["kind"] == "table":
        options = {"name": f"tab-{chapter}-{item['name']}"}
        return directive("table", _caption(chapter, item), item["markdown"], options)
    return item.get("markdown", "")


def _figure(chapter: str, item: Mapping[str, Any]) -> str:
    options = {
        "name": f"fig-{chapter}-{item['name']}",
        "alt": json.dumps(one_line(item["alt"]), ensure_ascii=False),  # an option is YAML
        "figwidth": f"{item['inches'] * _PIXELS_PER_INCH:.0f}px",
    }
    slider = directive("raw", "html", item["control"]) if item["control"] else ""
    body = f"{_caption(chapter, item)}\n\n{slider}"
    return directive("figure", _exported(chapter, item, "png"), body, options)


def _caption(chapter: str, item: Mapping[str, Any]) -> str:
    """Return the caption of a figure or a table, followed by links to its files."""
    downloads = [
        f"{{download}}`{suffix.upper()} <{_exported(chapter, item, suffix)}>`"
        for suffix in sorted(item["files"])
    ]
    return " ".join([one_line(item["caption"]), *downloads])


def _exported(chapter: str, item: Mapping[str, Any], suffix: str) -> str:
    return f"../{item['kind']}s/{chapter}/{item['name']}.{suffix}"
