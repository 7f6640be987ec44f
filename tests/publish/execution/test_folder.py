import shutil

import pytest

from rmtlib.publish.execution.folder import Folder


def commit(path, **files):
    with Folder.open(path) as folder:
        folder.stage.mkdir()
        for name, text in files.items():
            (folder.stage / name).write_text(text)
        folder.commit()


def test_a_folder_replaces_its_own_files_and_no_others(tmp_path):
    (tmp_path / "mine").write_text("mine")
    commit(tmp_path, kept="1", stale="1")
    commit(tmp_path, kept="2")
    with pytest.raises(FileExistsError, match="mine"):
        commit(tmp_path, kept="3", mine="3")
    files = {file.name: file.read_text() for file in tmp_path.iterdir() if file.is_file()}
    assert files == {"kept": "2", "mine": "mine"}


@pytest.mark.parametrize("manifest", [None, "", "{}", "[]", '{"format": 1, "fi', '{"format": 1}'])
def test_without_its_manifest_a_folder_says_what_to_do_and_that_works(tmp_path, manifest):
    commit(tmp_path, first="1", second="1")
    if manifest is None:
        shutil.rmtree(tmp_path / ".rmtlib")
    else:
        (tmp_path / ".rmtlib/manifest.json").write_text(manifest)
    with pytest.raises(FileExistsError, match=r"missing or damaged.* Move first, second out of"):
        commit(tmp_path, first="2", second="2")
    assert (tmp_path / "first").read_text() == "1"
    (tmp_path / "first").unlink()
    (tmp_path / "second").unlink()
    commit(tmp_path, first="2", second="2")
    assert (tmp_path / "first").read_text() == "2"
