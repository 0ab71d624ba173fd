"""The networks' inner loop gives the same sums in every instruction set."""

import ctypes
import itertools

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir

from gputext.backends.numpy.dots import dots

SETS = {
    "plain": ([], 8),
    "avx2": (["+avx2"], 8),
    "avxvnni": (["+avx2", "+avxvnni"], 8),
    "avx512": (["+avx2", "+avx512bw"], 16),
    "avx512vnni": (["+avx2", "+avx512bw", "+avx512vnni"], 16),
}


def compiled(features, count, triple):
    """A function that adds to some sums, from four values and their weights; and its target."""
    module, pointer = ir.Module(), ir.IntType(8).as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [pointer] * 3), "add")
    builder = ir.IRBuilder(function.append_basic_block())
    places = [
        builder.bitcast(argument, ir.VectorType(ir.IntType(bits), lanes).as_pointer())
        for argument, bits, lanes in zip(
            function.args, (32, 8, 8), (count, 4, 4 * count), strict=True
        )
    ]
    sums = dots(builder, features, *(builder.load(place, align=1) for place in places))
    builder.store(sums, places[0], align=1)
    builder.ret_void()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(features=",".join(features))
    return llvm.parse_assembly(str(module)), machine


@pytest.mark.parametrize("name", SETS)
def test_an_instruction_set_gives_the_plain_sums(name):
    features, count = SETS[name]
    if not all(llvm.get_host_cpu_features().get(each[1:]) for each in features):
        pytest.skip(f"this CPU lacks {name}")
    engine = llvm.create_mcjit_compiler(*compiled(features, count, llvm.get_process_triple()))
    engine.finalize_object()
    add = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(engine.get_function_address("add"))
    weights = np.random.default_rng(0).integers(-127, 128, (count, 4), np.int8)
    weights[:2] = [[127], [-128]]
    for values in map(np.int8, itertools.product([0, 55, 127], repeat=4)):
        sums = np.arange(count, dtype=np.int32)
        add(sums.ctypes.data, values.ctypes.data, weights.ctypes.data)
        assert sums.tolist() == (np.arange(count) + weights.astype(int) @ values).tolist()


def test_arm_gets_its_dot_products():
    module, machine = compiled(["+neon", "+dotprod"], 8, "aarch64-unknown-linux-gnu")
    assembly = machine.emit_assembly(module)
    assert assembly.count("sdot") == 2
    assert "mul" not in assembly
