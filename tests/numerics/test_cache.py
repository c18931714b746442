import ast
import errno
import importlib
import inspect
import shutil
from pathlib import Path

import pytest
from numba.extending import is_jitted

import jlsm
from jlsm.numerics import cache
from jlsm.numerics.compiling import entry

PACKAGE = Path(jlsm.__file__).parent


def module_of(path):
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    return importlib.import_module(name.removesuffix(".__init__"))


def imports(tree):
    """Each imported name, with the module that it comes from."""
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            assert not getattr(node, "level", 0), "relative imports are not followed"
            yield alias.asname or alias.name.split(".")[0], getattr(node, "module", alias.name)


def reachable(tree, module):
    """The nodes that are compiled or run at import, with the functions that those name."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    waiting = [node for node in tree.body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
    waiting += [node for name, node in functions.items() if is_jitted(getattr(module, name, None))]
    while waiting:
        for node in ast.walk(waiting.pop()):
            yield node
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in functions:
                waiting.append(functions.pop(node.func.id))


def escapes(covered):
    """What compiled code could take from files that are not ``covered``."""
    inside = {module_of(path).__name__ for path in covered}
    for path in PACKAGE.rglob("*.py"):
        tree, module = ast.parse(path.read_bytes()), module_of(path)
        sources = dict(imports(tree))
        if path not in covered:
            if any(s.startswith(("numba", "jlsm.numerics.compiling")) for s in sources.values()):
                yield path.name
            continue
        outside = {n for n, s in sources.items() if s.startswith("jlsm") and s not in inside}
        nodes = list(reachable(tree, module))
        called = {getattr(node.func, "id", None) for node in nodes if isinstance(node, ast.Call)}
        for name in outside & {node.id for node in nodes if isinstance(node, ast.Name)}:
            # A reader that is only handed on, as to a Family, cannot reach machine code.
            if name in called or not inspect.isfunction(getattr(module, name)):
                yield f"{path.name}: {name}"


def test_the_key_covers_all_that_compiled_code_imports():
    assert not list(escapes(set(cache.sources())))


@pytest.mark.parametrize(
    "name", ["lanes.py", "pointers.py", "chain_state.py", "limits.py", "binary.py"]
)
def test_a_gap_in_the_key_would_be_found(name):
    assert list(escapes({path for path in cache.sources() if path.name != name}))


def test_only_edits_to_what_is_compiled_change_the_folder(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "jlsm", ignore=shutil.ignore_patterns("*.pyc"))
    for name, matters in [
        ("posterior/tables/factors.py", False),
        ("plots/style.py", False),
        ("inputs/tables/columns.py", False),
        ("sampler/run/runner.py", False),
        ("sampler/state/chain_state.py", True),
        ("core/limits.py", True),
    ]:
        before = cache.folder(copy)
        (copy / name).write_bytes((copy / name).read_bytes() + b"\n")
        assert (cache.folder(copy) != before) == matters, name


def double(x):
    return 2 * x


def is_loaded(value):
    """Whether a new process would find the code. Either way its answer must be right."""
    compiled = entry(double)
    assert compiled(value) == 2 * value
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "cache")
    return cache.FOLDER


@pytest.mark.parametrize(
    "damage", [lambda x: b"", lambda x: x[:-99], lambda x: x[:999] + bytes([x[999] ^ 1]) + x[1000:]]
)
def test_damage_costs_one_compile(folder, damage):
    assert [is_loaded(3), is_loaded(3)] == [False, True]
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [is_loaded(3), is_loaded(3)] == [False, True]


def test_a_full_disk_costs_a_compile_and_leaves_nothing(folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert [is_loaded(3), is_loaded(3)] == [False, False]
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_made_costs_a_compile(folder):
    folder.write_text("")
    assert [is_loaded(3), is_loaded(3)] == [False, False]


@pytest.mark.parametrize("rival", [3, 1.25])
def test_a_write_in_the_middle_of_another_spoils_neither(folder, monkeypatch, rival):
    def compete(_):
        monkeypatch.setattr("os.fsync", lambda _: None)
        assert not is_loaded(rival)

    monkeypatch.setattr("os.fsync", compete)
    assert [is_loaded(3), is_loaded(3), is_loaded(rival)] == [False, True, True]
