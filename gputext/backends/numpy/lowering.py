"""How Numba's code becomes LLVM's, as suits short loops over rows and runs.

An index is never negative, as on the GPU, so none is tested for that. And LLVM makes no vectors of
its own: it would turn a walk through trees into slow gathers. Loops on pixels use `vectors`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering


class Lower(lowering.Lower):
    """Indexes tables itself. Numba's general way takes far more code, all to be optimised."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("noimplicitfloat")  # despite its name, this stops vectorising

    def lower_getitem(self, kind: Any, expr: Any, target: Any, index: Any, signature: Any) -> Any:
        if not _is_plain(*signature.args):
            return super().lower_getitem(kind, expr, target, index, _with_unsigned_index(signature))
        address = self._address(target, index, signature)
        if isinstance(kind, types.Array):
            return self._view(target, address, kind)
        item = self.context.unpack_value(self.builder, signature.return_type, address)
        return self.context.cast(self.builder, item, signature.return_type, kind)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        array, place, given = signature.args
        if not _is_plain(array, place) or len(_axes(place)) < array.ndim or not array.mutable:
            return super().lower_setitem(target, index, value, _with_unsigned_index(signature))
        item = self.context.cast(self.builder, self._as(value, given), given, array.dtype)
        address = self._address(target, index, signature)
        return self.context.pack_value(self.builder, array.dtype, item, address)

    def _as(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _field(self, array: Any, name: str, *axis: int) -> Any:
        position = self.context.data_model_manager[self.typeof(array.name)].get_field_position(name)
        return self.builder.extract_value(self.loadvar(array.name), [position, *axis])

    def _address(self, array: Any, index: Any, signature: Any) -> Any:
        builder, kind = self.builder, signature.args[1]
        place = self._as(index, kind)
        given = (
            cgutils.unpack_tuple(builder, place) if isinstance(kind, types.BaseTuple) else [place]
        )
        offset, *others = (
            self.context.cast(builder, *each, types.intp)
            for each in zip(given, _axes(kind), strict=True)
        )
        for axis in range(1, signature.args[0].ndim):
            offset = builder.mul(offset, self._field(array, "shape", axis))
            if others:
                offset = builder.add(offset, others.pop(0))
        return builder.gep(self._field(array, "data"), [offset], inbounds=True)

    def _view(self, array: Any, address: Any, kind: Any) -> Any:
        """The last axes of an array, from an address on. It has no owner, as nothing counts any."""
        model, axes = self.context.data_model_manager[kind], self.typeof(array.name).ndim
        view = ir.Constant(model.get_value_type(), None)

        def put(value: Any, name: str, *axis: int) -> Any:
            return self.builder.insert_value(view, value, [model.get_field_position(name), *axis])

        count = self.context.get_constant(types.intp, 1)
        for axis, old in enumerate(range(axes - kind.ndim, axes)):
            length = self._field(array, "shape", old)
            count = self.builder.mul(count, length)
            view = put(length, "shape", axis)
            view = put(self._field(array, "strides", old), "strides", axis)
        view = put(count, "nitems")
        view = put(self._field(array, "itemsize"), "itemsize")
        return put(address, "data")


def _axes(index: Any) -> tuple[Any, ...]:
    return index.types if isinstance(index, types.Tuple | types.UniTuple) else (index,)


def _is_plain(array: Any, index: Any) -> bool:
    """Whether whole numbers pick from a contiguous array."""
    numbers = all(isinstance(each, types.Integer | types.IntEnumMember) for each in _axes(index))
    return numbers and isinstance(array, types.Array) and array.layout == "C" and array.aligned


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.Tuple | types.UniTuple):
        return types.BaseTuple.from_types([_unsigned(each) for each in index])
    return types.uintp if isinstance(index, types.Integer) else index


def _with_unsigned_index(signature: Any) -> Any:
    target, index, *value = signature.args
    if not isinstance(target, types.Array):
        return signature
    return signature.replace(args=(target, _unsigned(index), *value))
