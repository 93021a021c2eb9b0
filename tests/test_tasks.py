import importlib.util
import re
import shutil
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def load_tasks(folder):
    spec = importlib.util.spec_from_file_location("tasks", folder / "tasks.py")
    tasks = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tasks)
    return tasks


def test_setup_installs_again_only_what_changed(tmp_path):
    for name in ("tasks.py", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    tasks, installs = load_tasks(tmp_path), []
    tasks.install = lambda *arguments: installs.append(arguments[-1])
    tasks.PYTHON.parent.mkdir(parents=True)
    tasks.PYTHON.touch()
    tasks.PYTHON.with_name("pip").touch()
    tasks.setup()
    tasks.setup()
    assert installs == ["requirements.txt", "."]
    (tmp_path / "requirements.txt").write_text("numpy==1", encoding="utf-8")
    tasks.setup()
    assert installs == ["requirements.txt", ".", "requirements.txt"]


def test_make_offers_every_target():
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    rules = " ".join(re.findall(r"^([a-z ]+):", makefile, re.MULTILINE)).split()
    assert set(rules) == {*load_tasks(ROOT).TARGETS, "help"}


def test_every_dependency_is_pinned():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = settings["project"]["dependencies"] + settings["dependency-groups"]["dev"]
    wanted += settings["project"]["optional-dependencies"]["book"]
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines]
    intel_mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    for machine in {"sys_platform": "linux"}, {"sys_platform": "win32"}, intel_mac:
        here = [r for r in map(Requirement, wanted) if not r.marker or r.marker.evaluate(machine)]
        versions = {
            pin.name: str(pin.specifier).removeprefix("==")
            for pin in pins
            if not pin.marker or pin.marker.evaluate(machine)
        }
        for requirement in here:
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier
