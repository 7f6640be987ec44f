"""The shipped chapters keep the conventions that papermill and the build rely on."""

import papermill
import pytest

from rmtlib.publish import parameters, sources


def test_every_notebook_is_in_the_table_of_contents():
    files = (sources.book_root() / "notebooks").glob("*.ipynb")
    assert {file.stem for file in files} == set(sources.chapters())


@pytest.mark.parametrize("name", sources.chapters())
def test_a_chapter_is_clean_and_papermill_lists_all_its_parameters(name):
    notebook = sources.read_chapter(name)
    assert notebook.metadata.kernelspec.name == "python3"
    assert not any(cell.get("outputs") for cell in notebook.cells)
    declared = parameters.declared(notebook)
    listed = papermill.inspect_notebook(sources.book_root() / "notebooks" / f"{name}.ipynb")
    assert list(listed) == list(declared)
    for parameter in declared.values():
        assert parameter.help
        assert parameter.check(parameter.default) == parameter.default
