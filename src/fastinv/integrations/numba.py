"""Distributions as arguments of `numba.njit` functions. Importing this module registers them.

Examples
--------
>>> import numba, fastinv as fi, fastinv.integrations.numba
>>> step = numba.njit(lambda X, rng: X.sample(rng=rng) + X.ppf(0.3) + X.cdf(1.0))
>>> x = step(fi.Gamma(2.5), fi.default_rng(0))
"""

# numba has no type annotations.
# mypy: disable-error-code="misc, untyped-decorator"

import threading
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils, errors, imputils

from .. import __version__
from .._distribution import Distribution
from .._driver import bound_law
from .._driver.bound_law import BoundLaw
from .._kernels.engines.blocks import Side
from .._kernels.engines.law import Quantity

# The functions of bound_law.pxd, and the code that each method passes to its function.
_FUNCTIONS = ("draw", "draw_many", "quantiles_at", "quantity_at", "slot_of", "set_error_aside")
_SIDES = {"ppf": Side.LOWER, "isf": Side.UPPER}
_QUANTITIES = {
    "cdf": Quantity.CDF,
    "sf": Quantity.SF,
    "pdf": Quantity.DENSITY,
    "logpdf": Quantity.LOG_DENSITY,
    "pmf": Quantity.MASS,
    "logpmf": Quantity.LOG_MASS,
}
_BITGEN_FIELDS = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")

_LAYOUT = bound_law.layout()

_constants: list[BoundLaw] = []  # compiled code holds their addresses, and is never unloaded

for _name in _FUNCTIONS:  # by name and not by address, so that `cache=True` works
    _address = extending.get_cython_function_address(bound_law.__name__, _name)
    binding.add_symbol(f"fastinv_{_name}", _address)


def register() -> None:
    """Serve as numba's entry point. Importing this module has already done the work."""


class LawType(types.Type):
    """All laws that draw one dtype are alike to compiled code, so it is compiled once for them."""

    def __init__(self, dtype: Any) -> None:
        self.drawn = dtype
        self.build = __version__, *_LAYOUT.values()  # code cached for another is not reused
        super().__init__(f"fastinv.Distribution[{dtype}]")

    @property
    def key(self) -> Any:
        return self.drawn, self.build


_REAL_LAW, _INTEGER_LAW = LawType(types.float64), LawType(types.int64)


@extending.typeof_impl.register(Distribution)
def _type_of(law: Distribution, context: Any) -> LawType:
    return _INTEGER_LAW if law._kernel.integer else _REAL_LAW


@extending.register_model(LawType)
class _LawModel(extending.models.StructModel):
    def __init__(self, manager: Any, law_type: LawType) -> None:
        # `owner` lets numba count its references to `bound`, a BoundLaw, without the GIL.
        members = [("bound", types.voidptr), ("owner", types.MemInfoPointer(types.voidptr))]
        super().__init__(manager, law_type, members)


@extending.unbox(LawType)
def _unbox(law_type: LawType, distribution: Any, c: Any) -> Any:
    law = cgutils.create_struct_proxy(law_type)(c.context, c.builder)
    constructor = c.pyapi.unserialize(c.pyapi.serialize_object(BoundLaw))
    bound = c.pyapi.call_function_objargs(constructor, [distribution])
    c.pyapi.decref(constructor)
    failed = cgutils.is_null(c.builder, bound)
    with c.builder.if_then(c.builder.not_(failed)):
        law.bound = bound
        law.owner = c.pyapi.nrt_meminfo_new_from_pyobject(cgutils.voidptr_t(None), bound)
        c.pyapi.decref(bound)
    return extending.NativeValue(law._getvalue(), is_error=failed)


@extending.box(LawType)
def _box(law_type: LawType, value: Any, c: Any) -> Any:
    law = cgutils.create_struct_proxy(law_type)(c.context, c.builder, value=value)
    distribution = c.pyapi.object_getattr_string(law.bound, "distribution")
    c.context.nrt.decref(c.builder, law_type, value)
    return distribution


@imputils.lower_constant(LawType)
def _constant(context: Any, builder: Any, law_type: LawType, distribution: Distribution) -> Any:
    _constants.append(BoundLaw(distribution))
    law = cgutils.create_struct_proxy(law_type)(context, builder)
    law.bound = context.add_dynamic_addr(builder, id(_constants[-1]), info=law_type.name)
    return law._getvalue()


class _SetAside(Exception):
    """numba raises only what it knows when it compiles. Making this raises a kernel's error."""

    def __new__(cls) -> Any:
        raise bound_law.errors_set_aside.pop(threading.get_ident())


def _symbol(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return cgutils.get_or_insert_function(builder.module, signature, f"fastinv_{name}")


def _call(context: Any, builder: Any, name: str, *arguments: Any) -> None:
    """Call a function of bound_law.pxd, and pass on its exception."""
    values = [
        builder.bitcast(x, cgutils.voidptr_t) if isinstance(x.type, ir.PointerType) else x
        for x in arguments
    ]
    status = builder.call(_symbol(builder, name, cgutils.int32_t, values), values)
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
        builder.call(_symbol(builder, "set_error_aside", ir.VoidType(), []), [])
        # With `return_exc`, numba would count references at each call, for 17 ns.
        context.call_conv.return_user_exc(builder, _SetAside, ())


def _bound(context: Any, builder: Any, law: Any) -> Any:
    return context.make_helper(builder, _REAL_LAW, law).bound


def _bits(context: Any, builder: Any, rng_type: Any, rng: Any) -> Any:
    bits = context.make_helper(builder, rng_type, rng).bit_generator
    return context.make_helper(builder, types.NumPyRandomBitGeneratorType("bits"), bits)


def _as_bitgen(builder: Any, bits: Any) -> Any:
    """Return a pointer to numpy's `bitgen_t`, whose fields numba keeps in another order."""
    values = [getattr(bits, name) for name in _BITGEN_FIELDS]
    return cgutils.alloca_once_value(builder, cgutils.pack_array(builder, values))


def _look_up(builder: Any, bound: Any, bits: Any, out: Any, otherwise: Any) -> None:
    """Take a value that was drawn ahead, as `draw` in bound_law.pyx does, or else branch.

    In line it takes less than half as long, since the caller's floats stay in their registers.
    """
    word = ir.IntType(64)
    arguments = [bound, bits.fnptr_next_double]
    slot_of = _symbol(builder, "slot_of", cgutils.voidptr_t, arguments)
    for attribute in ("readnone", "nounwind"):  # so that the call moves out of a loop
        slot_of.attributes.add(attribute)
    ahead = builder.call(slot_of, arguments)
    structs = {"bound": bound, "ahead": ahead, "stream": builder.inttoptr(bits.state, bound.type)}

    def place(field: str, index: Any = None) -> Any:
        words = builder.bitcast(structs[field.partition(".")[0]], word.as_pointer())
        return builder.gep(words, [builder.add(word(_LAYOUT[field]), index or word(0))])

    def read(field: str, index: Any = None) -> Any:
        return builder.load(place(field, index))

    def require(a: Any, relation: str, b: Any) -> None:
        holds = builder.append_basic_block()
        branch = builder.cbranch(builder.icmp_unsigned(relation, a, b), holds, otherwise)
        branch.set_weights([99, 1])
        builder.position_at_end(holds)

    require(ahead, "!=", ahead.type(None))
    require(read("ahead.serial"), "==", read("bound.serial"))
    used = read("stream.used")
    k = builder.sub(used, read("ahead.first"))
    require(k, "<", read("ahead.count"))
    require(used, "<", read("stream.filled"))
    require(read("ahead.words", k), "==", read("stream.buffer", used))
    builder.store(builder.add(used, word(1)), place("stream.used"))
    builder.store(builder.add(read("ahead.draws"), word(1)), place("ahead.draws"))
    builder.store(read("ahead.values", k), builder.bitcast(out, word.as_pointer()))


@extending.intrinsic
def _draw(typing_context: Any, law: Any, rng: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bound, bits = _bound(context, builder, values[0]), _bits(context, builder, rng, values[1])
        # Two places, so that the first, which no call sees, can be a register.
        drawn, out = (cgutils.alloca_once(builder, context.get_value_type(law.drawn)) for _ in "12")
        missed, done = builder.append_basic_block(), builder.append_basic_block()
        _look_up(builder, bound, bits, drawn, missed)
        builder.branch(done)
        builder.position_at_end(missed)
        _call(context, builder, "draw", bound, _as_bitgen(builder, bits), out)
        builder.store(builder.load(out), drawn)
        builder.branch(done)
        builder.position_at_end(done)
        return builder.load(drawn)

    return law.drawn(law, rng), generate


@extending.intrinsic
def _fill(typing_context: Any, law: Any, rng: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bound, bits = _bound(context, builder, values[0]), _bits(context, builder, rng, values[1])
        array = context.make_array(out)(context, builder, values[2])
        bitgen = _as_bitgen(builder, bits)
        _call(context, builder, "draw_many", bound, bitgen, array.data, array.nitems)
        return context.get_dummy_value()

    return types.none(law, rng, out), generate


@extending.overload_method(LawType, "sample", inline="always")
def _sample(law, size=None, rng=None):  # type: ignore[no-untyped-def]
    # numba compares this signature, annotations included, with those of the functions below.
    if not isinstance(rng, types.NumPyRandomGeneratorType):
        raise errors.TypingError("in compiled code, `sample` needs a Generator: sample(rng=rng)")
    if cgutils.is_nonelike(size):
        return lambda law, size=None, rng=None: _draw(law, rng)
    dtype = law.drawn

    def sample_many(law, size=None, rng=None):  # type: ignore[no-untyped-def]
        out = np.empty(size, dtype)
        _fill(law, rng, out)
        return out

    return sample_many


def _add_method(name: str, function: str, code: int) -> None:
    """Give laws a method that takes a real number or an array of them."""

    @extending.intrinsic
    def in_place(typing_context: Any, law: Any, x: Any) -> Any:
        is_array = isinstance(x, types.Array)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if is_array:
                array = context.make_array(x)(context, builder, values[1])
                data, n = array.data, array.nitems
                context.nrt.incref(builder, x, values[1])
            else:
                data, n = cgutils.alloca_once_value(builder, values[1]), cgutils.intp_t(1)
            bound = _bound(context, builder, values[0])
            _call(context, builder, function, bound, cgutils.int32_t(code), data, data, n)
            return values[1] if is_array else builder.load(data)

        return x(law, x), generate

    def on_array(law, x):  # type: ignore[no-untyped-def]
        values = np.empty(x.shape)
        values[...] = x
        return in_place(law, values)

    @extending.overload_method(LawType, name)
    def method(law, x):  # type: ignore[no-untyped-def]
        if not isinstance(getattr(x, "dtype", x), (types.Float, types.Integer, types.Boolean)):
            raise errors.TypingError(f"`{name}` takes a real number or an array, but got {x}")
        if isinstance(x, types.Array):
            return on_array
        return lambda law, x: in_place(law, np.float64(x))


for _name, _side in _SIDES.items():
    _add_method(_name, "quantiles_at", _side)
for _name, _quantity in _QUANTITIES.items():
    _add_method(_name, "quantity_at", _quantity)
