import ast
import collections.abc
import importlib
import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
_spec = importlib.util.spec_from_file_location("pin_api", ROOT / "tools" / "pin_api.py")
api = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(api)


def entries():
    pytest.importorskip("stable_baselines3")
    return [each for module in api.MODULES for _, each in api.entries(module)]


def test_the_public_names_and_signatures_are_those_pinned():
    """A release may add to the pinned lines, and never take one away: `python tools/pin_api.py`."""
    assert entries()
    assert api.pin().splitlines() == api.PIN.read_text(encoding="utf-8").splitlines()


def test_the_page_has_every_exported_name():
    for module, listed in api.MODULES.items():
        assert {f"{module}.{name}" for name in importlib.import_module(module).__all__} <= listed.keys()


def test_every_public_name_has_a_docstring():
    named = [(each, each.name) for each in entries()]
    named += [(member, f"{each.name}.{member.name}") for each in entries() for member in each.members]
    assert [name for each, name in named if each.needs_doc and not each.doc] == []


def test_every_type_of_ours_in_a_signature_is_described():
    described = {each.name for each in entries()}
    ours = {
        node.name if isinstance(node, ast.ClassDef) else ast.unparse(node.targets[0])
        for file in (ROOT / "src").rglob("*.py")
        for node in ast.parse(file.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef | ast.Assign)
    }
    used = set(re.findall(r"(?<![\w'])(?<!Image\.)(_?[A-Z]\w*[a-z]\w*)", api.pin()))
    ours -= set(dir(collections.abc))
    assert (used & ours) - described - set(api.SHORTHANDS) == set()


def test_the_manual_imports_only_what_is_public():
    text = "\n".join(
        each.read_text(encoding="utf-8") for each in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    )
    imported = [
        (module, name.strip())
        for module, names in re.findall(r"^from (counterplay\S*) import ([\w, ]+)", text, flags=re.M)
        for name in names.split(",")
    ]
    public = {(module, name) for module in api.MODULES for name in importlib.import_module(module).__all__}
    public |= {tuple(module.rsplit(".", 1)) for module in api.MODULES}
    assert imported
    assert [each for each in imported if each not in public] == []
