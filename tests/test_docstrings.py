"""What `help` and the site's reference show of each public name."""

import dataclasses
import doctest
import importlib
import inspect
import re
import sys

from docs.public import MODULES, PUBLIC, ROOT, public_members, public_objects

SOURCES = [path for package in PUBLIC for path in sorted((ROOT / package).rglob("*.py"))]


def callables():
    names = {f"{m}.{name}": value for m in MODULES for name, value in public_objects(m)}
    for name, value in names.items():
        if inspect.isclass(value):
            yield name, value
            for member in public_members(value):
                if callable(method := getattr(value, member, None)):
                    yield f"{name}.{member}", method
        elif inspect.isroutine(inspect.unwrap(value)):
            yield name, value


def described_in(docstring):
    """The names that begin an entry of a section, such as `seed: ...` under `Args:`."""
    return set(re.findall(r"^ +\**(\w+)(?: \(.*\))?:", docstring, re.M))


def parameters_of(value):
    if inspect.isclass(value) and not inspect.isfunction(value.__init__):
        return getattr(value, "_fields", [])
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return [name for name in inspect.signature(value).parameters if name != "self"]


def missing_from(value):
    if not (docstring := inspect.getdoc(value)):
        return ["a docstring"]
    described = described_in(docstring)
    if inspect.isclass(value):  # A field may have a docstring of its own.
        described |= described_in(inspect.getdoc(value.__init__) or "")
        described |= set(re.findall(r'^    (\w+): .*\n    """', inspect.getsource(value), re.M))
    parameters = [name for name in parameters_of(value) if not name.startswith("_")]
    missing = [name for name in parameters if name not in described]
    # The summary of a method without arguments says what it gives.
    is_getter = "." in value.__qualname__ and not parameters
    gives = not inspect.isclass(value) and value.__annotations__.get("return") not in (None, "None")
    if gives and not is_getter and not re.search(r"^(Returns|Yields):$", docstring, re.M):
        missing.append("Returns:")
    if re.search(r"^Examples?:$", docstring, re.M) and ">>>" not in docstring:
        missing.append(">>> in its example, so that it is run")
    return missing


def test_each_public_docstring_names_every_argument_and_the_result():
    gaps = {name: missing_from(value) for name, value in callables()}
    assert len(gaps) > 50
    told = [f"{name} lacks {', '.join(missing)}" for name, missing in gaps.items() if missing]
    assert not told, "\n".join(told)


def test_a_gap_is_noticed():
    def function(first, second) -> int:
        """Does something.

        Args:
            first: Described, unlike the second.
        """

    assert missing_from(function) == ["second", "Returns:"]


def test_the_examples_in_docstrings_run(python):
    """In another process and an empty folder, since they may register parts and write files."""
    done = python("-m", __name__, env={"MPLBACKEND": "Agg"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[-1]) > 10


def run_examples():
    """An example may use its package's public names without importing them."""
    failed = tried = 0
    for path in SOURCES:
        if ">>> " in path.read_text(encoding="utf-8"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            names = {package: importlib.import_module(package) for package in PUBLIC}
            names |= dict(public_objects(parts[0])) | vars(module)
            result = doctest.testmod(module, globs=names, optionflags=doctest.ELLIPSIS)
            failed, tried = failed + result.failed, tried + result.attempted
    print(tried)
    return failed


if __name__ == "__main__":
    sys.exit(bool(run_examples()))
