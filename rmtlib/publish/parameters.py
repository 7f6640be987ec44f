"""A chapter's parameters: their declarations, their rules, and the files that set them."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, get_args, get_origin

import yaml
from nbformat import NotebookNode
from pydantic import ConfigDict, TypeAdapter

from rmtlib.datasets.pairs import PAIR
from rmtlib.publish.sources import require_known, tagged

Rule = tuple[str, Callable[[Any], bool]]


def _one_of(*options: str) -> Rule:
    return f"one of {', '.join(options)}", lambda value: value in options


def _two_of(options: str) -> Rule:
    wanted = f"two different values from {options[0]} to {options[-1]}, as a list"
    return wanted, lambda pair: len(pair) == len({*map(str, pair)} & {*options}) == 2


def _positive_list(kind: str) -> Rule:
    return f"a list of positive {kind}", lambda values: min(values, default=0) > 0


def _dimensions(values: list[int]) -> bool:
    return len({*values}) == len(values) >= 2 and min(values) >= 8


def _pairs(names: list[str]) -> bool:
    valid = all(re.fullmatch(PAIR, name) for name in names)
    return valid and any(name[0].isdigit() for name in names)


_COUNT: Rule = "a positive integer", lambda value: value > 0
_SEVERAL: Rule = "an integer, 2 or more", lambda value: value >= 2
_POSITIVE: Rule = "a positive number", lambda value: value > 0
_NOT_NEGATIVE: Rule = "a number, zero or more", lambda value: value >= 0

# A name has one meaning and one rule in all chapters. Other names are checked for type alone.
RULES: dict[str, Rule] = {
    "n": _COUNT,
    "p": _COUNT,
    "trials": _SEVERAL,
    "folds": _SEVERAL,
    "clusters": _SEVERAL,
    "size": _COUNT,
    "pool": _COUNT,
    "seed": ("an integer, zero or more", lambda value: value >= 0),
    "gamma": _POSITIVE,
    "sigma2": _POSITIVE,
    "alpha": _NOT_NEGATIVE,
    "beta": _NOT_NEGATIVE,
    "mean_gap": _NOT_NEGATIVE,
    "correlation": ("a number in [0, 1)", lambda value: 0 <= value < 1),
    "digits": _two_of("0123456789"),
    "sets": _two_of("ABCDE"),
    "source": _one_of("embedded", "torchvision"),
    "entries": _one_of("gaussian", "rademacher", "uniform", "student"),
    "covariance": _one_of("identity", "toeplitz", "scaled"),
    "kernel": _one_of("gaussian", "polynomial"),
    "dimensions": ("a list of two or more different integers, each 8 or more", _dimensions),
    "sizes": _positive_list("integers"),
    "ratios": _positive_list("numbers"),
    "gammas": _positive_list("numbers"),
    "penalties": _positive_list("numbers"),
    "noise_levels": ("a list of one or more numbers", bool),
    "pairs": ("a list of pairs such as 3-8 or A-E, with at least one of digits", _pairs),
}
# Parameters that name a file to read: its contents decide whether a chapter reruns.
FILES = ("path",)

_TYPES = {"Optional": Optional, **{t.__name__: t for t in (bool, int, float, str, list)}}
_NONE = (None, "", "None", "null", "~")


@dataclass(frozen=True)
class Parameter:
    """One line of a ``parameters`` cell."""

    name: str
    annotation: str
    default: Any
    help: str

    def check(self, value: Any) -> Any:
        """Return ``value``, which may be text, in the annotated type, or raise ``ValueError``."""
        kind = eval(self.annotation, {"__builtins__": {}}, _TYPES)
        if type(None) in get_args(kind):
            if isinstance(value, str | None) and value in _NONE:
                return None
            kind = get_args(kind)[0]
        fallback = "a finite number" if kind is float else f"of type {self.annotation}"
        wanted, allowed = RULES.get(self.name, (fallback, lambda _: True))
        try:
            converted = _convert(value, kind)
            if allowed(converted):
                return converted
        except (ValueError, yaml.YAMLError):
            pass
        raise ValueError(f"parameter {self.name} must be {wanted}, not {value!r}")


def _convert(value: Any, kind: Any) -> Any:
    if get_origin(kind) is list and isinstance(value, str):
        value = yaml.load(f"[{value.strip('[]() ')}]", yaml.BaseLoader)
    if kind is str and isinstance(value, int | float | Path):  # papermill reads `-p label 1` as 1
        return str(value)
    if kind is not bool and isinstance(value, bool):
        raise ValueError("not a number")
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False)).validate_python(value)


def declared(notebook: NotebookNode) -> dict[str, Parameter]:
    """Read the cell tagged ``parameters``."""
    source = "\n".join(cell.source for cell in notebook.cells if tagged(cell, "parameters"))
    found = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.AnnAssign) and node.value:
            name = ast.unparse(node.target)
            line = source.encode().splitlines()[(node.end_lineno or 1) - 1]
            comment = line[node.end_col_offset :].decode()
            default = ast.literal_eval(node.value)
            found[name] = Parameter(
                name, ast.unparse(node.annotation), default, comment.strip("# ")
            )
        elif not isinstance(node, ast.ImportFrom):
            raise ValueError(f"write {ast.unparse(node)!r} as `name: type = value  # help`")
    return found


def changes(parameters: Mapping[str, Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """Check ``values``, and return those that differ from their defaults."""
    for name in values:
        require_known("parameter", name, parameters)
    checked = {name: p.check(values[name]) for name, p in parameters.items() if name in values}
    return {name: value for name, value in checked.items() if value != parameters[name].default}


def read_mapping(file: Path) -> dict[str, Any]:
    """Read a YAML mapping. Values stay text until an annotation gives them a type."""
    try:
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(content, dict | None):
        raise ValueError(f"{file} must hold lines of the form `name: value`")
    return content or {}


def distribute(
    content: Mapping[str, Any], book: Mapping[str, Mapping[str, Parameter]]
) -> dict[str, dict[str, Any]]:
    """Give each chapter the shared values that it has a name for, then its own section."""
    sections = {name: value for name, value in content.items() if isinstance(value, dict)}
    shared = {name: value for name, value in content.items() if name not in sections}
    for name in sections:
        require_known("chapter", name, book)
    for name in shared:
        require_known("parameter", name, sorted({n for names in book.values() for n in names}))
    return {
        chapter: {n: value for n, value in shared.items() if n in names} | sections.get(chapter, {})
        for chapter, names in book.items()
    }
