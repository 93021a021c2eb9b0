"""The build's side of a running chapter. This module is loaded in the chapter's kernel."""

from collections.abc import Sequence

from IPython.display import display
from matplotlib.figure import Figure

from markovsgd.report import Notebook
from markovsgd.report.claims import Record
from markovsgd.report.figures import pictures_of

from .frames import frames_data
from .records import KEY


class Recorder(Notebook):
    """Keeps each record in an output, from which every edition is written later."""

    def __init__(self, *, changed: bool) -> None:
        super().__init__()
        self._changed = changed

    @property
    def changed(self) -> bool:
        return self._changed

    def show(self, record: Record) -> None:
        display({"text/plain": record["kind"]}, metadata={KEY: record}, raw=True)

    def animate(self, frames: Sequence[Sequence[Figure]], first: int) -> Record:
        shapes = frames_data([[figure.axes[0] for figure in frame] for frame in frames])
        return {"shapes": shapes, "pictures": pictures_of(frames[first])}
