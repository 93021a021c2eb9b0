"""The build never lies: each of these faults stops it, and says where it is."""

import importlib.metadata
import os
from types import SimpleNamespace

import pytest
from nbformat import v4

from bookbuild import BuildError, whole
from bookbuild.running.execute import Run
from bookbuild.site import stage


def test_failing_chapters_are_all_named_and_leave_no_old_page(make_book, chapter):
    pages = {
        "raises": chapter("1 / 0"),
        "warns": chapter("import warnings\nwarnings.warn('careful')"),
        "leaks": chapter("import os\nprint(os.getcwd())"),
    }
    book = make_book(pages)
    stage.write(book.site / "raises.html", "an old page")
    stage.write(book.output / "claims.json", "[]")
    with pytest.raises(BuildError) as caught:
        whole.build(book, "quick", jobs=1)
    line = pages["raises"].splitlines().index("1 / 0") + 1
    assert f"book/raises.md:{line} failed with ZeroDivisionError" in str(caught.value)
    assert f"book/warns.md:{line} wrote to standard error" in str(caught.value)
    assert f"book/leaks.md:{line} shows the path" in str(caught.value)
    assert not book.site.exists() and not (book.output / "claims.json").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has only TCP")
def test_a_kernel_needs_no_port_that_another_could_take(make_book, chapter):
    ask = "from ipykernel.connect import get_connection_info as info\n"
    page = make_book({"one": chapter(ask + "print(info(unpack=True)['transport'])")}).page("one")
    outputs = [out.text for cell in Run(page).execute().cells for out in cell.get("outputs", [])]
    assert outputs == ["ipc\n"]


def test_a_failed_check_stops_a_run_unless_a_reader_changed_it(make_book, chapter):
    claim = (
        "from markovsgd import report\nchapter = report.Chapter()\n"
        "check = report.at_most('few', runs, 50, control=report.Control('many', value=99))\n"
        "chapter.claim('C.few', 'There are few runs.', check)"
    )
    page = make_book({"one": chapter(claim, "print('ran on')")}).page("one")
    with pytest.raises(BuildError, match=r"C\.few is not confirmed"):
        Run(page, "full").execute()
    changed = Run(page, changes={"runs": 60}).execute()
    assert changed.cells[-2].outputs[0].text == "ran on\n"
    assert "not confirmed" in changed.cells[-3].outputs[0].data["text/html"]


@pytest.mark.parametrize(
    ("verdicts", "message"), [(["holds", "holds"], "not unique"), (["not confirmed"], "confirmed")]
)
def test_the_ledger_takes_each_claim_once_and_confirmed(verdicts, message):
    claims = [{"id": "A.x", "anchor": "x", "chapter": "one", "verdict": v} for v in verdicts]
    with pytest.raises(BuildError, match=message):
        whole._check_claims(claims)


def quoting(prose, *values):
    quotes = [{"kind": "quotes", "values": {"x": {"text": v, "tex": v}}} for v in values]
    outputs = [v4.new_output("display_data", metadata={"markovsgd": quote}) for quote in quotes]
    cells = [v4.new_markdown_cell(prose), v4.new_code_cell(outputs=outputs)]
    return v4.new_notebook(cells=cells, metadata={"run": {}})


def test_a_placeholder_needs_exactly_one_value_and_stays_text():
    page = SimpleNamespace(name="one")
    with pytest.raises(BuildError, match="one: nothing was quoted under the name y"):
        stage.finished(page, quoting("{{y}}", "1"))
    with pytest.raises(BuildError, match="both 1 and 2"):
        stage.finished(page, quoting("{{x}}", "1", "2"))
    finished = stage.finished(page, quoting("{{x}} `{{x}}`", "<b>_"))
    assert finished.cells[0].source == r"\<b\>\_ `<b>_`"
    assert finished.cells[1].outputs == []


def test_library_data_and_versions_each_change_the_fingerprint(make_book, monkeypatch, tmp_path):
    book = make_book({})
    monkeypatch.setenv("MARKOVSGD_DATA", str(tmp_path))
    monkeypatch.setenv("MARKOVSGD_CACHE", str(tmp_path))
    installed = [SimpleNamespace(name="numpy", version="1")]
    monkeypatch.setattr(importlib.metadata, "distributions", lambda: installed)
    seen = [whole.fingerprint(book)]
    for path, text in [
        (book.root / "code/markovsgd/new.py", "x = 1"),
        (book.root / "data/table.toml", "x = 1"),
        (tmp_path / "dolphins.gml", "one graph"),
        (tmp_path / "dolphins.gml", "another graph"),
    ]:
        stage.write(path, text)
        seen.append(whole.fingerprint(book))
    installed[0].version = "2"
    seen.append(whole.fingerprint(book))
    assert len(set(seen)) == len(seen)
    assert whole.fingerprint(book) == seen[-1]
