"""The library reference, from the public docstrings, and the list of datasets."""

import importlib
import inspect
from typing import Any

import markovsgd
from markovsgd.datasets.registry import registry

from .stage import as_markdown

LAYERS = {
    "samplers": "Samplers",
    "streams": "Streams",
    "design": "Designed chains",
    "problems": "Problems, steps and optimisers",
    "theory": "Exact theory",
    "engine": "Simulation",
    "estimation": "Estimation from one stream",
    "advice": "Advice",
    "readers": "Reading files",
    "notices": "Notices",
}
MODULES = {"markovsgd.datasets": "Datasets", "markovsgd.report": "Claims and figures"}


def library() -> str:
    public = {name: getattr(markovsgd, name) for name in markovsgd.__all__}
    layers: dict[str, dict[str, Any]] = {layer: {} for layer in LAYERS}
    for name, item in public.items():
        if not inspect.ismodule(item):
            layers[item.__module__.split(".")[1]][name] = item
    sections = [_section(LAYERS[layer], "markovsgd", items) for layer, items in layers.items()]
    for path, title in MODULES.items():
        module = importlib.import_module(path)
        sections.append(_section(title, path, {n: getattr(module, n) for n in module.__all__}))
    return "\n\n".join(sections)


def datasets() -> str:
    return "\n\n".join(
        f"{as_markdown(entry['title'][0].upper() + entry['title'][1:])}\n"
        f": {as_markdown(entry['citation'])}. Terms: {as_markdown(entry['terms'])}."
        for entry in registry().values()
    )


def _section(title: str, module: str, items: dict[str, Any]) -> str:
    names = sorted(items, key=str.lower)
    lines = [f".. currentmodule:: {module}", "", " · ".join(f":py:obj:`{n}`" for n in names), ""]
    for name in names:
        if inspect.isclass(items[name]):
            lines += [f".. autoclass:: {name}", "   :members:", ""]
        else:
            lines += [f".. autofunction:: {name}", ""]
    return f"## {title}\n\n```{{eval-rst}}\n" + "\n".join(lines) + "```"
