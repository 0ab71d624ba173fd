"""Runs a function once on symbols, and makes of it a program that takes and gives the same."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, TypeAlias

from gputext.backends.numpy import NumpyBackend, search
from gputext.backends.numpy.machine import Op, TooLarge
from gputext.backends.numpy.programs import Program
from gputext.backends.numpy.symbols import Recorder, Step, Symbol, Value
from gputext.tables import Array, Groups, Table

Arguments: TypeAlias = tuple[Any, ...]
Getter: TypeAlias = Callable[[Arguments], Any]  # finds one thing among a call's arguments
Builder: TypeAlias = Callable[[Arguments, list[Array]], Any]  # makes one thing from the outputs


def record(function: Callable[..., Any], example: Arguments) -> Callable[[Arguments], Any]:
    taking = _Taking(example)
    result = function(*(taking.stand_in(itemgetter(index)) for index in range(len(example))))
    giving = _Giving()
    build = giving.builder(result)
    new_columns = [
        (table.find, name, giving.builder(column))
        for table in taking.tables
        for name, column in table.assigned().items()
    ]
    getters = [*taking.inputs.values()]
    program = Program(taking.xp, [*taking.inputs], giving.outputs)

    def replay(arguments: Arguments) -> Any:
        try:
            outputs = program([get(arguments) for get in getters])
        except TooLarge:  # NumPy frees what it no longer needs, and keeps a truth in a byte
            return function(*arguments)
        for table, name, column in new_columns:
            setattr(table(arguments), name, column(arguments, outputs))
        return build(arguments, outputs)

    return replay


class _Taking:
    """Makes the stand-ins for arguments, and notes where each input is to be found."""

    def __init__(self, example: Arguments) -> None:
        self.xp, self._example = Recorder(), example
        self.inputs: dict[Value, Getter] = {}
        self.tables: list[_Argument] = []

    def stand_in(self, get: Getter) -> Any:
        given = get(self._example)
        if isinstance(given, str) or callable(given):
            return given
        if isinstance(given, NumpyBackend):
            return _Backend(self.xp)
        if isinstance(given, Table):
            self.tables.append(_Argument(self, get))
            return self.tables[-1]
        if isinstance(given, Groups):
            return Groups(self.stand_in(lambda a: get(a).of), self.number(lambda a: get(a).count))
        if isinstance(given, tuple):
            parts = (lambda a, index=index: get(a)[index] for index in range(len(given)))
            return type(given)(*map(self.stand_in, parts))
        if isinstance(given, int):
            return self.number(get)
        return self.column(get, self.number(lambda a: len(get(a))))

    def number(self, get: Getter) -> Any:
        return self._input(Value(None), lambda a: (get(a),))

    def column(self, get: Getter, size: Symbol) -> Symbol:
        return self._input(Value(size.value, get(self._example).dtype == bool), get)

    def _input(self, value: Value, get: Getter) -> Symbol:
        self.inputs[value] = get
        return Symbol(self.xp, value)


class _Argument(Table):
    """A table of which only the columns that are read become inputs."""

    __slots__ = ("_count", "_read", "_taking", "find")

    def __init__(self, taking: _Taking, find: Getter) -> None:
        self._taking, self.find = taking, find
        self._count = taking.number(lambda a: len(find(a)))
        self._read: dict[str, Symbol] = {}

    def __getattr__(self, name: str) -> Symbol:
        if name not in self._read:
            find = self.find
            self._read[name] = self._taking.column(lambda a: getattr(find(a), name), self._count)
        return self._read[name]

    def any_column(self) -> Symbol:
        return Symbol(self._taking.xp, Value(self._count.value))

    def assigned(self) -> dict[str, Symbol]:
        return vars(self)


class _Giving:
    """Takes a result apart into outputs, and says how to put it together again."""

    def __init__(self) -> None:
        self.outputs: list[Value] = []

    def builder(self, result: Any) -> Builder:
        if isinstance(result, Symbol):
            return self._output(result.value)
        if isinstance(result, _Argument):
            find = result.find
            return lambda arguments, _: find(arguments)
        if isinstance(result, Table):
            columns = {name: self.builder(column) for name, column in vars(result).items()}
            kind = type(result)

            def table(*run: Any) -> Table:
                made = kind.__new__(kind)
                vars(made).update({name: column(*run) for name, column in columns.items()})
                return made

            return table
        if isinstance(result, Groups):
            of, count = self.builder(result.of), self.builder(result.count)
            return lambda *run: Groups(of(*run), count(*run))
        if isinstance(result, tuple | list):
            parts, make = [*map(self.builder, result)], getattr(result, "_make", type(result))
            return lambda *run: make([part(*run) for part in parts])
        return lambda *_: result

    def _output(self, value: Value) -> Builder:
        index = len(self.outputs)
        self.outputs.append(value)
        if not value.size:
            return lambda _, outputs: int(outputs[index][0])
        dtype = bool if value.truth else "int64"
        return lambda _, outputs: outputs[index].astype(dtype)


class _Backend:
    """The operations that the rules ask of a backend between their own steps."""

    def __init__(self, xp: Recorder) -> None:
        self.xp = xp

    def join(self, count: Symbol, a: Symbol, b: Symbol, linked: Symbol) -> Symbol:
        return self.xp.note(Op.JOIN, count.value, False, a, b, linked, a.size)

    def within(self, windows: Table, points: Table) -> tuple[Symbol, Symbol]:
        def within(*columns: Array) -> list[Any]:
            group, x0, y0, x1, y1, own_group, x, y = columns
            boxes = Table(group=group, x0=x0, y0=y0, x1=x1, y1=y1)
            a, b = search.within(boxes, Table(group=own_group, x=x, y=y))
            return [(len(a),), a, b]

        size = Value(None)
        a, b = Value(size), Value(size)
        box = windows.x0, windows.y0, windows.x1, windows.y1
        columns = windows.group, *box, points.group, points.x, points.y
        self.xp.steps.append(Step(within, [size, a, b], [column.value for column in columns]))
        return Symbol(self.xp, a), Symbol(self.xp, b)
