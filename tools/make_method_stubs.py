"""Write _generator/methods.pyi, which tells a type checker what each Generator method returns.

    python tools/make_method_stubs.py && ruff format

Each signature of methods.py is repeated, with narrower types, for each kind of result.
"""

import ast
import copy
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src/fastinv/_generator/methods.py"
HEAD = """# tools/make_method_stubs.py writes this file.
# mypy: disable-error-code="overload-overlap, override"

import builtins
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from .._types import Array, DType, Number, Out, Result, Size, Values
from .base import GeneratorBase

_Double: TypeAlias = type[float | np.float64] | np.dtype[np.float64] | Literal["float64"] | None
_Single: TypeAlias = type[np.float32] | np.dtype[np.float32] | Literal["float32"] | None
_Singles: TypeAlias = NDArray[np.float32]
_Counts: TypeAlias = NDArray[np.int64]
_Whole: TypeAlias = int | np.integer[Any]
_Int = TypeVar("_Int", bound=np.integer[Any] | np.bool_)

class Methods(GeneratorBase):
    __slots__ = ()
"""

# An overload maps an argument's name, or its type in methods.py, to a narrower type.
ONE = {"Values": "Number", "size": "None", "out": "None"}
REAL_ARRAYS = [
    {"dtype": "_Double", "out": "Array | None", "return": "Array"},
    {"dtype": "_Single", "out": "_Singles | None", "return": "_Singles"},
    {},
]
REALS = [ONE | {"return": "float"}, *REAL_ARRAYS]
COUNT_ARRAYS = [{"return": "_Counts"}]
COUNTS = [ONE | {"return": "int"}, *COUNT_ARRAYS]
ONE_INTEGER = ONE | {"low": "_Whole", "high": "_Whole | None"}
BOUNDS = {"low": "Values", "high": "Values | None"}
INT64, ANY_INT = "type[np.int64]", "type[_Int] | np.dtype[_Int]"
# The others return REALS if they take a dtype, and else COUNTS.
OVERLOADS = {
    "integers": [
        ONE_INTEGER | {"dtype": INT64, "return": "np.int64"},
        BOUNDS | {"dtype": INT64, "return": "_Counts"},
        ONE_INTEGER | {"dtype": ANY_INT, "return": "_Int"},
        BOUNDS | {"dtype": ANY_INT, "return": "NDArray[_Int]"},
        BOUNDS,
    ],
    "choice": [
        {"a": "int", "size": "None", "out": "None", "return": "int"},
        {"a": "int", "return": "_Counts"},
        {"size": "None", "out": "None"},
        {"return": "NDArray[Any]"},
    ],
    "categorical": [{"size": "None", "out": "None"}, *COUNT_ARRAYS],
    "dirichlet": REAL_ARRAYS,
    "multivariate_normal": REAL_ARRAYS,
    "multinomial": COUNT_ARRAYS,
    "multivariate_hypergeometric": COUNT_ARRAYS,
    "shuffle": [{}],
    "permutation": [{"x": "int", "return": "_Counts"}, {"return": "NDArray[Any]"}],
    "permuted": [{"return": "NDArray[Any]"}],
    "bytes": [{"length": "_Whole", "return": "builtins.bytes"}],
}


def narrowed(method: ast.FunctionDef, types: dict[str, str], overloaded: bool) -> str:
    stub = copy.deepcopy(method)
    for argument in (*stub.args.args[1:], *stub.args.kwonlyargs):
        own = ast.unparse(argument.annotation)
        argument.annotation = ast.Name(types.get(argument.arg, types.get(own, own)))
    for defaults in (stub.args.defaults, stub.args.kw_defaults):
        defaults[:] = [x if isinstance(x, ast.Constant) else ast.Constant(...) for x in defaults]
    result = types.get("return", ast.unparse(stub.returns))
    definition = f"    def {stub.name}({ast.unparse(stub.args)}) -> {result}: ...\n"
    return "    @overload\n" * overloaded + definition


def stubs() -> str:
    tree = ast.parse(SOURCE.read_text("utf-8"))
    (methods,) = (node.body for node in tree.body if isinstance(node, ast.ClassDef))
    text = HEAD
    for method in methods:
        if isinstance(method, ast.FunctionDef):
            usual = REALS if "dtype" in ast.unparse(method.args) else COUNTS
            kinds = OVERLOADS.get(method.name, usual)
            text += "".join(narrowed(method, types, len(kinds) > 1) for types in kinds)
    return text


if __name__ == "__main__":
    SOURCE.with_suffix(".pyi").write_text(stubs(), "utf-8")
