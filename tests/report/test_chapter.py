import json

import matplotlib as mpl
import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from bookbuild.markup import html_of, rich_html
from bookbuild.running.recorder import Recorder
from markovsgd import PowerStep, report
from markovsgd.report import Control
from markovsgd.report.notebook import Screen
from markovsgd.report.outputs import outputs_of
from markovsgd.report.text import fill, spell

GOOD = report.close("good", 2, 2, control=Control("three", expected=3))
BAD = report.close("bad", 2, 5, control=Control("three", expected=3))
REFUTING = report.at_most("repaired", 2, 3, control=Control("printed", printed=True, bound=1))
HOSTILE = '<img src=x onerror="alert(1)"> $5 and $6 \\(x\\)'


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """The pages and records that the build would receive."""
    outputs = []

    def show(screen, record):
        outputs.append((BeautifulSoup(html_of(record), "html.parser"), record))

    monkeypatch.setattr(Screen, "show", show)
    monkeypatch.setattr(Screen, "animate", Recorder.animate)
    with mpl.rc_context():
        yield outputs


def test_a_claim_records_its_numbers_as_strict_json(shown):
    diverges = Control("diverged", value=np.inf)
    check = report.agrees("mean", np.float32([1, 2.5]), [1, 2], 0.25, control=diverges)
    report.Chapter().claim("A.fig-1", "It does.", check, inferred=True, covers=["Figure 1"])
    record = json.loads(json.dumps(shown[0][1], allow_nan=False))
    assert (record["verdict"], record["inferred"]) == ("holds", True)
    assert [record["evidence"][0][key] for key in ("value", "expected", "z")] == [2.5, 2, 2]
    assert record["evidence"][0]["control"]["outcome"] == "rejected"


def test_a_failed_check_is_shown_and_stops_only_a_strict_chapter(shown):
    with pytest.raises(report.CheckFailed, match="bad: failed"):
        report.Chapter().claim("C.x", "No.", GOOD, BAD)
    report.Chapter(strict=False).claim("C.x", "No.", GOOD, BAD)
    assert [record["verdict"] for _, record in shown] == ["not confirmed"] * 2


@pytest.mark.parametrize(
    ("claim_id", "checks", "options", "message"),
    [
        ("lemma", [GOOD], {}, "not a claim id"),
        ("A.x", [], {}, "needs checks"),
        ("A.x", [True], {}, "needs checks"),
        ("A.x", [GOOD], {"verdict": "true"}, "not a verdict"),
        ("A.x", [GOOD], {"verdict": "corrected", "note": "n"}, "printed=True"),
        ("A.x", [GOOD], {"verdict": "differs", "note": "n"}, "printed=True"),
        ("A.x", [REFUTING], {}, "corrected or differs"),
        ("A.x", [REFUTING], {"verdict": "corrected"}, "needs a note"),
        ("A.x", [GOOD], {"verdict": "underspecified", "note": "n"}, "two readings"),
    ],
)
def test_a_verdict_needs_the_checks_that_support_it(claim_id, checks, options, message):
    with pytest.raises(ValueError, match=message):
        report.Chapter(strict=False).claim(claim_id, "Statement.", *checks, **options)


@pytest.mark.parametrize(
    ("value", "text", "tex"),
    [
        (100_000, "100,000", "100{,}000"),
        (-3.14159, "−3.14", "-3.14"),
        (0.5, "0.5", "0.5"),
        (0.5004, "0.500", "0.500"),
        (9.996, "10.0", "10.0"),
        (np.float64(1200), "1,200", "1{,}200"),
        (1.234e-7, "1.23 × 10⁻⁷", r"1.23 \times 10^{-7}"),
        (PowerStep(2, 0.9, offset=5000), "2/(t + 5,000)^0.9", "2/(t + 5{,}000)^{0.9}"),
        (PowerStep(1, 1), "1/t", "1/t"),
        (PowerStep(0.1, 0), "0.1", "0.1"),
        ("25%", "25%", r"25\%"),
    ],
)
def test_a_number_is_spelled_for_text_and_for_mathematics(value, text, tex):
    quotes = {"x": spell(value)}
    assert fill(r"{{x}} and $\frac{{{x}}}{2}$", quotes) == rf"{text} and $\frac{{{tex}}}{{2}}$"


def test_missing_numbers_cannot_be_quoted():
    chapter = report.Chapter()
    with pytest.raises(ValueError, match="quote one number"):
        chapter.quote(mean=np.nan)
    with pytest.raises(ValueError, match=r"chapter.quote\(mean="):
        chapter.table(["a"], [[1]], caption="The mean is {{mean}}.")


def test_a_readers_text_stays_text(shown):
    chapter, ax = report.Chapter(), report.axes()
    chapter.quote(name=HOSTILE)
    chapter.table([report.literal(HOSTILE), "$x$"], [[HOSTILE, 1]], caption="{{name}}")
    ax.set_title(report.literal(r"$\nonsense$"))
    chapter.figure(ax, caption="{{name}}", alt="{{name}}")
    table, figure = shown[1][0], shown[2][0]
    assert [tag.text for tag in (table.th, table.td, table.figcaption)] == [HOSTILE] * 3
    assert [tag.text for tag in table.select(".math")] == [r"\(x\)"]
    assert table.img is None
    assert [image["alt"] for image in figure.select("img")] == [HOSTILE]


def test_a_check_without_a_control_says_so_and_can_still_fail(shown):
    chapter = report.Chapter(strict=False)
    chapter.claim("C.x", "Yes.", GOOD, report.close("alone", 2, 2))
    chapter.claim("C.y", "No.", report.close("alone", 2, 3))
    (page, passed), (_, failed) = shown
    assert (passed["verdict"], failed["verdict"]) == ("holds", "not confirmed")
    assert "1 of them with a control" in page.text and "It has no control" in page.text
    assert passed["evidence"][1]["control"].keys() == {"check", "printed", "outcome", "summary"}


def test_a_figure_needs_alt_text():
    with pytest.raises(ValueError, match="alt text"):
        report.Chapter().figure(report.axes(), caption="A caption.", alt="")


def test_errata_at_one_place_get_anchors_of_their_own(shown):
    chapter = report.Chapter()
    for _ in range(2):
        chapter.erratum("B", "(7)", printed="a", right="b", grade="constant", doubt="rounding")
    assert len({page.div["id"] for page, _ in shown}) == 2
    assert "only rounding" in shown[0][0].text


def test_a_sliders_frames_share_axes_and_keep_their_points(shown):
    def draw(slope):
        ax = report.axes(yscale="log", xmargin=0, ymargin=0)
        ax.plot([0, 1, 2], [1, 10**slope, np.nan], label="it's <b>")
        return ax

    report.Chapter().slider(draw, [1, 2, 4], label="slope", start=2, caption="c", alt="a")
    data = json.loads(shown[0][0].figure["data-frames"])
    panels = [frame[0] for frame in data["frames"]]
    paths = [data["parts"][panel["shapes"][0]]["d"] for panel in panels]
    assert paths == [f"M0 0L2000 {height}" for height in (500, 1000, 2000)]
    assert len({panel["axes"] for panel in panels}) == 1
    assert [1000, "10²"] in data["parts"][panels[0]["axes"]]["y"]
    assert "<b>" not in data["parts"][panels[0]["legend"][0]]["label"]
    assert (data["start"], data["switch"]) == (1, False)


def test_a_slider_refuses_what_it_cannot_draw():
    def draw(value):
        ax = report.axes()
        ax.imshow([[value]])
        return ax

    with pytest.raises(ValueError, match="no image"):
        report.Chapter().slider(draw, [1, 2], label="l", caption="c", alt="a")


def test_a_full_stop_stays_with_its_formula():
    page = BeautifulSoup(rich_html("Take $x$. Then $y$ too."), "html.parser")
    assert [span.text for span in page.select(".nowrap")] == [r"\(x\)."]


def test_a_readers_text_stays_text_in_a_notebook(shown):
    report.Chapter().table(["$|x|$", "name"], [["1", HOSTILE + " | *a*"]])
    ((data, _),) = outputs_of(shown[0][1])
    page = BeautifulSoup(MarkdownIt().enable("table").render(data["text/markdown"]), "html.parser")
    assert [cell.text for cell in page.select("td")] == ["1", HOSTILE + " | *a*"]
    assert len(page.select("th")) == 2 and page.img is None
