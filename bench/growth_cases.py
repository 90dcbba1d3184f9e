"""The programs and commands of growth.py. Each program is one function of a given size."""

import random
import shlex
import struct
from collections.abc import Callable
from dataclasses import dataclass

Source = Callable[[int], str]


def function(arguments: str, body: list[str], result: str = "", name: str = "@f") -> str:
    arrow = f" -> {result}" if result else ""
    return f"func.func {name}({arguments}){arrow} {{\n  " + "\n  ".join(body) + "\n}\n"


def mlp(n: int) -> str:
    """n dense layers: fill, matmul, bias and ReLU."""
    x, w, b = "tensor<32x64xf32>", "tensor<64x64xf32>", "tensor<64xf32>"
    same = "affine_map<(i, j) -> (i, j)>"
    body = ["%zero = arith.constant 0.0 : f32"]
    for k in range(n):
        body += [
            f"%e{k} = tensor.empty() : {x}",
            f"%z{k} = linalg.fill ins(%zero : f32) outs(%e{k} : {x}) -> {x}",
            f"%m{k} = linalg.matmul ins(%x{k}, %w{k} : {x}, {w}) outs(%z{k} : {x}) -> {x}",
            f"%x{k + 1} = linalg.generic {{"
            f"indexing_maps = [{same}, affine_map<(i, j) -> (j)>, {same}],"
            ' iterator_types = ["parallel", "parallel"]}'
            f" ins(%m{k}, %b{k} : {x}, {b}) outs(%e{k} : {x}) {{",
            "^bb0(%v: f32, %c: f32, %o: f32):",
            "  %s = arith.addf %v, %c : f32",
            "  %r = arith.maximumf %s, %zero : f32",
            "  linalg.yield %r : f32",
            f"}} -> {x}",
        ]
    weights = "".join(f", %w{k}: {w}, %b{k}: {b}" for k in range(n))
    return function(f"%x0: {x}{weights}", body + [f"return %x{n} : {x}"], x)


def elementwise(n: int, residual: bool = False) -> str:
    """A chain of n elementwise ops. With `residual`, each value has two users."""
    t = "tensor<32x64xf32>"
    body = [f"%e = tensor.empty() : {t}"]
    for k in range(n):
        other = f"%x{k - 1}" if residual and k else "%y"
        op = ("add", "mul", "sub")[k % 3]
        body.append(f"%x{k + 1} = linalg.{op} ins(%x{k}, {other} : {t}, {t}) outs(%e : {t}) -> {t}")
    return function(f"%x0: {t}, %y: {t}", body + [f"return %x{n} : {t}"], t)


def residual(n: int) -> str:
    return elementwise(n, residual=True)


def resnet(n: int) -> str:
    """n residual blocks: pad, 3x3 convolution, add and ReLU."""
    x, padded, w = "tensor<1x14x14x32xf32>", "tensor<1x16x16x32xf32>", "tensor<3x3x32x32xf32>"
    body = ["%zero = arith.constant 0.0 : f32", f"%e = tensor.empty() : {x}"]
    body.append(f"%z = linalg.fill ins(%zero : f32) outs(%e : {x}) -> {x}")
    for k in range(n):
        body += [
            f"%p{k} = tensor.pad %x{k} low[0, 1, 1, 0] high[0, 1, 1, 0] {{",
            "^bb0(%a: index, %b: index, %c: index, %d: index): tensor.yield %zero : f32",
            f"}} : {x} to {padded}",
            f"%y{k} = linalg.conv_2d_nhwc_hwcf ins(%p{k}, %w{k} : {padded}, {w})"
            f" outs(%z : {x}) -> {x}",
            f"%s{k} = linalg.add ins(%y{k}, %x{k} : {x}, {x}) outs(%e : {x}) -> {x}",
            f"%x{k + 1} = linalg.max ins(%s{k}, %z : {x}, {x}) outs(%e : {x}) -> {x}",
        ]
    filters = "".join(f", %w{k}: {w}" for k in range(n))
    return function(f"%x0: {x}{filters}", body + [f"return %x{n} : {x}"], x)


def attention(n: int, rows: str = "128") -> str:
    """n layers of self-attention with a residual. `rows` may be "?"."""
    x, xt, w = f"tensor<{rows}x64xf32>", f"tensor<64x{rows}xf32>", "tensor<64x64xf32>"
    s = f"tensor<{rows}x{rows}xf32>"
    body = [
        "%zero = arith.constant 0.0 : f32",
        "%c0 = arith.constant 0 : index",
        f"%n = tensor.dim %x0, %c0 : {x}",
    ]
    for name, t in (("x", x), ("t", xt), ("s", s)):
        body.append(f"%e{name} = tensor.empty({', '.join(['%n'] * t.count('?'))}) : {t}")
        body.append(f"%z{name} = linalg.fill ins(%zero : f32) outs(%e{name} : {t}) -> {t}")
    for k in range(n):
        body += [
            f"%{m}{k} = linalg.matmul ins(%x{k}, %w{m}{k} : {x}, {w}) outs(%zx : {x}) -> {x}"
            for m in "qkv"
        ]
        body += [
            f"%t{k} = linalg.transpose ins(%k{k} : {x}) outs(%et : {xt}) permutation = [1, 0]",
            f"%s{k} = linalg.matmul ins(%q{k}, %t{k} : {x}, {xt}) outs(%zs : {s}) -> {s}",
            f"%p{k} = linalg.softmax dimension(1) ins(%s{k} : {s}) outs(%es : {s}) -> {s}",
            f"%o{k} = linalg.matmul ins(%p{k}, %v{k} : {s}, {x}) outs(%zx : {x}) -> {x}",
            f"%x{k + 1} = linalg.add ins(%o{k}, %x{k} : {x}, {x}) outs(%ex : {x}) -> {x}",
        ]
    matrices = "".join(f", %w{m}{k}: {w}" for k in range(n) for m in "qkv")
    return function(f"%x0: {x}{matrices}", body + [f"return %x{n} : {x}"], x)


def dynamic_attention(n: int) -> str:
    return attention(n, rows="?")


def untidy(n: int) -> str:
    """n matrix-vector products that are in none of the loop forms."""
    m, v, row = "memref<64x64xf32>", "memref<64xf32>", "memref<64xf32, strided<[1], offset: ?>>"
    body = []
    for k in range(n):
        x, y = ("%x", "%y") if k % 2 else ("%y", "%x")
        body += [
            "affine.for %i = 1 to 64 {",
            f"  %row = memref.subview %a[%i, 0] [1, 64] [1, 1] : {m} to {row}",
            f"  %copy = memref.alloc() : {v}",
            f"  memref.copy {x}, %copy : {v} to {v}",
            "  %twice = arith.addf %s, %s : f32",
            f"  affine.store %twice, {y}[%i] : {v}",
            "  affine.for %j = 1 to 64 {",
            f"    %u = affine.load %row[%j] : {row}",
            f"    %v = affine.load %copy[%j] : {v}",
            f"    %sum = affine.load {y}[%i] : {v}",
            "    %p = arith.mulf %u, %v : f32",
            "    %w = arith.addf %sum, %p : f32",
            f"    affine.store %w, {y}[%i] : {v}",
            "  }",
            f"  memref.dealloc %copy : {v}",
            "}",
        ]
    return function(f"%a: {m}, %x: {v}, %y: {v}, %s: f32", body + ["return"])


def stencils(n: int) -> str:
    """A time loop of dynamic size round n stencil sweeps."""
    t = "memref<?x?xf32>"
    body = ["affine.for %t = 0 to %n {"]
    for k in range(n):
        a, b = f"%a{k % 2}", f"%a{(k + 1) % 2}"
        body += [
            "affine.for %i = 1 to %n { affine.for %j = 1 to %n {",
            f"  %u = affine.load {a}[%i - 1, %j] : {t}",
            f"  %v = affine.load {a}[%i, %j + 1] : {t}",
            "  %w = arith.addf %u, %v : f32",
            f"  affine.store %w, {b}[%i, %j] : {t}",
            "} }",
        ]
    return function(f"%n: index, %a0: {t}, %a1: {t}", body + ["}", "return"])


def nests(n: int, last: str = "addf") -> str:
    """n nests of depth 2, in column order, that pass data round three arrays."""
    t = "memref<64x64xf32>"
    body = []
    for k in range(n):
        a, b, c = (f"%a{(k + d) % 3}" for d in range(3))
        body += [
            "affine.for %j = 0 to 64 { affine.for %i = 0 to 64 {",
            f"  %u = affine.load {a}[%i, %j] : {t}",
            f"  %v = affine.load {b}[%i, %j] : {t}",
            f"  %w = arith.{last if k == n - 1 else 'addf'} %u, %v : f32",
            f"  affine.store %w, {c}[%i, %j] : {t}",
            "} }",
        ]
    return function(", ".join(f"%a{d}: {t}" for d in range(3)), body + ["return"])


def statements(n: int) -> str:
    """One nest of depth 2 with n statements, each of which reads the one before."""
    t = f"memref<{n + 1}x64x64xf32>"
    body = ["affine.for %j = 0 to 64 { affine.for %i = 0 to 64 {"]
    for k in range(n):
        body += [
            f"  %u{k} = affine.load %a[{k}, %i, %j] : {t}",
            f"  %w{k} = arith.mulf %u{k}, %s : f32",
            f"  affine.store %w{k}, %a[{k + 1}, %i, %j] : {t}",
        ]
    return function(f"%a: {t}, %s: f32", body + ["} }", "return"])


def axpy(_: int) -> str:
    t = "memref<?xf32>"
    body = [
        "affine.for %i = 0 to %n {",
        f"  %u = affine.load %x[%i] : {t}",
        f"  %v = affine.load %y[%i] : {t}",
        "  %p = arith.mulf %u, %s : f32",
        "  %w = arith.addf %p, %v : f32",
        f"  affine.store %w, %y[%i] : {t}",
        "}",
    ]
    return function(f"%n: index, %s: f32, %x: {t}, %y: {t}", body + ["return"])


def dot(_: int) -> str:
    t = "memref<?xf32>"
    body = [
        "%r = affine.for %i = 0 to %n iter_args(%sum = %s) -> f32 {",
        f"  %u = affine.load %x[%i] : {t}",
        f"  %v = affine.load %y[%i] : {t}",
        "  %p = arith.mulf %u, %v : f32",
        "  %w = arith.addf %sum, %p : f32",
        "  affine.yield %w : f32",
        "}",
    ]
    return function(f"%n: index, %s: f32, %x: {t}, %y: {t}", body + ["return %r : f32"], "f32")


def matmul(n: int) -> str:
    t = f"tensor<{n}x{n}xf32>"
    body = [f"%r = linalg.matmul ins(%a, %b : {t}, {t}) outs(%c : {t}) -> {t}", f"return %r : {t}"]
    return function(f"%a: {t}, %b: {t}, %c: {t}", body, t)


def vectors(n: int) -> str:
    """The sum of two vector<n x n x f32>."""
    t, v = f"memref<{n}x{n}xf32>", f"vector<{n}x{n}xf32>"
    body = ["%c0 = arith.constant 0 : index", "%pad = arith.constant 0.0 : f32"]
    body += [f"%v{x} = vector.transfer_read %{x}[%c0, %c0], %pad : {t}, {v}" for x in "ab"]
    body += [
        f"%s = arith.addf %va, %vb : {v}",
        f"vector.transfer_write %s, %b[%c0, %c0] : {v}, {t}",
    ]
    return function(f"%a: {t}, %b: {t}", body + ["return"])


def weights(kilobytes: int, as_resource: bool = False) -> str:
    """One matmul with constant weights of that many KB."""
    rng = random.Random(1)
    block = struct.pack("<65536f", *(rng.uniform(-1, 1) for _ in range(65536)))
    data = (block * (kilobytes // 256 + 1))[: kilobytes * 1024].hex().upper()
    x, w, y = f"tensor<4x{kilobytes}xf32>", f"tensor<{kilobytes}x256xf32>", "tensor<4x256xf32>"
    value = "dense_resource<blob>" if as_resource else f'dense<"0x{data}">'
    body = [
        f"%w = arith.constant {value} : {w}",
        f"%r = linalg.matmul ins(%x, %w : {x}, {w}) outs(%y : {y}) -> {y}",
        f"return %r : {y}",
    ]
    tail = f'{{-# dialect_resources: {{ builtin: {{ blob: "0x04000000{data}" }} }} #-}}\n'
    return function(f"%x: {x}, %y: {y}", body, y) + (tail if as_resource else "")


def resource_weights(kilobytes: int) -> str:
    return weights(kilobytes, as_resource=True)


def arguments(n: int) -> str:
    """One loop that sums n arrays of dynamic size."""
    t = "memref<?xf32>"
    body = ["%s0 = arith.constant 0.0 : f32", "affine.for %i = 0 to %n {"]
    for k in range(n):
        body += [
            f"  %v{k} = affine.load %a{k}[%i] : {t}",
            f"  %s{k + 1} = arith.addf %s{k}, %v{k} : f32",
        ]
    body += [f"  affine.store %s{n}, %out[%i] : {t}", "}", "return"]
    return function(f"%n: index, %out: {t}" + "".join(f", %a{k}: {t}" for k in range(n)), body)


def calls(n: int) -> str:
    """A chain of n private functions, each with one loop and one call."""
    t = "memref<64xf32>"
    text = ""
    for k in range(n):
        body = [
            "affine.for %i = 0 to 64 {",
            f"  %v = affine.load %a[%i] : {t}",
            "  %w = arith.addf %v, %v : f32",
            f"  affine.store %w, %a[%i] : {t}",
            "}",
        ]
        body += [f"func.call @g{k + 1}(%a) : ({t}) -> ()"] * (k + 1 < n)
        text += function(f"%a: {t}", body + ["return"], name=f"private @g{k}" if k else "@f")
    return text


def switch(n: int) -> str:
    """A loop round an n-way switch on its data."""
    t = "memref<64xi32>"
    body = ["affine.for %i = 0 to 64 {", f"%v = affine.load %a[%i] : {t}"]
    body += ["%k = arith.index_cast %v : i32 to index", "%r = scf.index_switch %k -> i32"]
    for k in range(n):
        body += [
            f"case {k} {{",
            f"  %c = arith.constant {k + 3} : i32",
            "  %w = arith.muli %v, %c : i32",
        ]
        body += ["  scf.yield %w : i32", "}"]
    body += ["default { scf.yield %v : i32 }", f"affine.store %r, %a[%i] : {t}", "}", "return"]
    return function(f"%a: {t}", body)


def conditions(n: int) -> str:
    """n `if`s in a row, each on its own flag."""
    t = "memref<64xf32>"
    body = []
    for k in range(n):
        body += [
            f"scf.if %p{k} {{ affine.for %i = 0 to 64 {{",
            f"  %v = affine.load %a[%i] : {t}",
            f"  %c = arith.constant {k + 2}.0 : f32",
            "  %w = arith.addf %v, %c : f32",
            f"  affine.store %w, %a[%i] : {t}",
            "} }",
        ]
    return function(f"%a: {t}" + "".join(f", %p{k}: i1" for k in range(n)), body + ["return"])


def scalars(n: int, commuted: bool = False, kind: str = "i32") -> str:
    """n scalar ops in a row. With `commuted`, the middle one has its operands swapped."""
    rng = random.Random(1)
    ops = ("addi", "muli", "xori") if kind == "i32" else ("addf", "mulf")
    body = []
    for k in range(2, n + 2):
        pair = [f"%v{k - 1}", f"%v{rng.randrange(max(0, k - 8), k - 1)}"]
        if commuted and k == n // 2:
            pair.reverse()
        body.append(f"%v{k} = arith.{rng.choice(ops)} {', '.join(pair)} : {kind}")
    return function(f"%v0: {kind}, %v1: {kind}", body + [f"return %v{n + 1} : {kind}"], kind)


def foreign(n: int) -> str:
    """n steps of an unknown dialect, each with a loop of ours and a sum with 0 in its region."""
    t = "memref<64xi32>"
    body = ["%zero = arith.constant 0 : i32"]
    for k in range(n):
        body += [
            f'%b{k} = "rt.buffer"() {{slot = {k}}} : () -> {t}',
            f'"rt.task"(%b{k}) ({{ affine.for %i = 0 to 64 {{',
            f"  %v = affine.load %b{k}[%i] : {t}",
            "  %w = arith.addi %v, %zero : i32",
            "  %x = arith.muli %w, %s : i32",
            f"  affine.store %x, %b{k}[%i] : {t}",
            f'}} "rt.done"() : () -> () }}) : ({t}) -> ()',
        ]
    return function("%s: i32", [*body, "return"])


def branches(n: int) -> str:
    """n loops of branches in a row, each with a sum with 0."""
    body = ["%zero = arith.constant 0 : i32", "cf.br ^b0(%a : i32)"]
    for k in range(n):
        body += [
            f"^b{k}(%v{k}: i32):",
            f"%w{k} = arith.addi %v{k}, %zero : i32",
            f"%x{k} = arith.muli %w{k}, %a : i32",
            f"%p{k} = arith.cmpi slt, %x{k}, %b : i32",
            f"cf.cond_br %p{k}, ^b{k}(%x{k} : i32), ^b{k + 1}(%x{k} : i32)",
        ]
    return function("%a: i32, %b: i32", [*body, f"^b{n}(%r: i32):", "return %r : i32"], "i32")


def commute_last(source: Source, old: str, new: str) -> Source:
    return lambda n: new.join(source(n).rsplit(old, 1))


# Schedules.

ANY = "!transform.any_op"


def schedule(*steps: str) -> Source:
    """`{n}` in a step stands for the size."""
    text = (
        "module attributes {transform.with_named_sequence} {\n"
        f"transform.named_sequence @__transform_main(%root: {ANY}) {{\n  "
        + "\n  ".join(steps)
        + "\n  transform.yield\n}\n}\n"
    )
    return lambda n: text.replace("{n}", str(n))


def match(op: str) -> str:
    return f'%h = transform.structured.match ops{{["{op}"]}} in %root : ({ANY}) -> {ANY}'


TILE_STEP = (
    f"transform.structured.tile_using_for %h tile_sizes [8, 16] : ({ANY}) -> ({ANY}, {ANY}, {ANY})"
)
TILE = schedule(match("linalg.matmul"), f"%t, %l:2 = {TILE_STEP}")
TILE_EACH = schedule(
    match("linalg.matmul").replace("%h", "%all"),
    f"transform.foreach %all : {ANY} {{ ^bb0(%h: {ANY}):",
    f"  %t, %l:2 = {TILE_STEP}",
    "}",
)
TILE_AND_FUSE = schedule(
    match("linalg.generic"),
    f"%t, %l = transform.structured.fuse %h tile_sizes [8, 0] : ({ANY}) -> ({ANY}, {ANY})",
)
VECTORIZE = schedule(match("linalg.matmul"), f"transform.structured.vectorize %h : {ANY}")
INTERCHANGE = schedule("%j, %i = transform.nform.loops %root", "transform.nform.interchange %j, %i")
UNROLL = schedule("%i = transform.nform.loops %root", "transform.nform.unroll %i by {n}")


# Cases.


@dataclass(frozen=True)
class Case:
    """`command` names the files a.mlir, b.mlir and s.mlir, which `files` generates."""

    command: str
    size: int
    files: dict[str, Source]

    def larger(self) -> int:
        """The size at which the program has ten times the ops, or its vectors the lanes."""
        power = {"vectors": 2, "matmul": 3}.get(self.files["a"].__name__, 1)
        return round(self.size * 10 ** (1 / power))


def case(command: str, size: int, a: Source, **others: Source) -> Case:
    return Case(command, size, {"a": a, **others})


def passes(pipeline: str) -> str:
    return f"verify a.mlir --pipeline {shlex.quote(pipeline)}"


def normalize(form: str) -> str:
    return f"normalize a.mlir --form {form} -o out"


PAIR = "verify a.mlir b.mlir"
APPLY = "apply s.mlir a.mlir -o out"
LINT = "lint s.mlir --payload a.mlir"
COMPILE = "compile a.mlir --target object -o out"
PLAIN = COMPILE + " --schedule none"
BUFFERIZE = passes("one-shot-bufferize{bufferize-function-boundaries}")
TILE_LOOPS = passes("affine-loop-tile{tile-size=8}")
GENERALIZE = passes("linalg-generalize-named-ops")
TENSOR_FORMS = "generic unit-dim-free fused static-tiles copy-free bufferized loops llvm".split()
LOOP_FORMS = (
    "folded hoisted zero-based affine view-free no-alias in-registers allocs-hoisted"
    " copy-free fissioned stride-ordered perfect-nest"
).split()

CASES: dict[str, Case] = {
    **{f"mlp-{form}": case(normalize(form), 250, mlp) for form in TENSOR_FORMS},
    "mlp-apply-tile": case(APPLY, 500, mlp, s=TILE),
    "mlp-verify-generalize": case(GENERALIZE, 50, mlp),
    "mlp-verify-bufferize": case(BUFFERIZE, 100, mlp),
    "mlp-verify-one-op": case(PAIR, 50, mlp, b=commute_last(mlp, "addf %v, %c", "addf %c, %v")),
    "mlp-refute-one-op": case(PAIR, 4, mlp, b=commute_last(mlp, "addf", "subf")),
    "mlp-lint-tile": case(LINT, 16, mlp, s=TILE),
    "mlp-lint-tile-each": case(LINT, 4, mlp, s=TILE_EACH),
    "mlp-lint-fuse": case(LINT, 2, mlp, s=TILE_AND_FUSE),
    "mlp-compile": case(COMPILE, 16, mlp),
    "mlp-compile-plain": case(PLAIN, 4, mlp),
    "mlp-compile-verify": case(COMPILE + " --verify", 1, mlp),
    "chain-fused": case(normalize("fused"), 1000, elementwise),
    "chain-verify-fuse": case(
        passes("linalg-generalize-named-ops,linalg-fuse-elementwise-ops"), 400, elementwise
    ),
    "chain-compile": case(COMPILE, 100, elementwise),
    "residual-verify-bufferize": case(BUFFERIZE, 100, residual),
    "residual-compile": case(COMPILE, 200, residual),
    "nests-stride-ordered": case(normalize("stride-ordered"), 25, nests),
    **{f"untidy-{form}": case(normalize(form), 25, untidy) for form in LOOP_FORMS},
    "untidy-compile": case(COMPILE, 10, untidy),
    "stencils-compile": case(COMPILE, 8, stencils),
    "stencils-verify-one-op": case(PAIR, 2, stencils, b=commute_last(stencils, "%u, %v", "%v, %u")),
    **{f"resnet-{form}": case(normalize(form), 25, resnet) for form in TENSOR_FORMS},
    "resnet-verify-bufferize": case(BUFFERIZE, 4, resnet),
    "resnet-compile": case(COMPILE, 4, resnet),
    "resnet-compile-verify": case(COMPILE + " --verify", 1, resnet),
    "attention-generic": case(normalize("generic"), 100, attention),
    "attention-lint-tile": case(LINT, 2, attention, s=TILE),
    "attention-compile": case(COMPILE, 2, attention),
    "attention-compile-verify": case(COMPILE + " --verify", 1, attention),
    "attention-dynamic-compile": case(COMPILE, 2, dynamic_attention),
    "attention-dynamic-lint-tile": case(LINT, 1, dynamic_attention, s=TILE),
    "nests-apply-one": case(APPLY, 400, nests, s=INTERCHANGE),
    "nests-lint-one": case(LINT, 40, nests, s=INTERCHANGE),
    "nests-verify-tile": case(TILE_LOOPS, 10, nests),
    "nests-verify-one-op": case(PAIR, 40, nests, b=commute_last(nests, "%u, %v", "%v, %u")),
    "nests-refute-one-op": case(PAIR, 10, nests, b=lambda n: nests(n, last="subf")),
    "nests-compile": case(COMPILE, 40, nests),
    "statements-fissioned": case(normalize("fissioned"), 16, statements),
    "statements-stride-ordered": case(normalize("stride-ordered"), 16, statements),
    "statements-apply": case(APPLY, 64, statements, s=INTERCHANGE),
    "statements-verify-tile": case(TILE_LOOPS, 16, statements),
    "statements-compile": case(COMPILE, 32, statements),
    "unroll-apply": case(APPLY, 64, axpy, s=UNROLL),
    "unroll-lint": case(LINT, 12, axpy, s=UNROLL),
    "unroll-lint-sum": case(LINT, 64, dot, s=UNROLL),
    "unroll-compile": case(COMPILE + " --schedule s.mlir", 64, axpy, s=UNROLL),
    "vector-lint": case(LINT, 16, matmul, s=VECTORIZE),
    "vector-compile-add": case(COMPILE, 32, vectors),
    "vector-compile-matmul": case(COMPILE + " --schedule s.mlir", 16, matmul, s=VECTORIZE),
    "dense-folded": case(normalize("folded"), 4096, weights),
    "dense-verify": case(GENERALIZE, 16384, weights),
    "dense-compile": case(COMPILE, 16384, weights),
    "resource-verify": case(GENERALIZE, 16, resource_weights),
    "resource-compile": case(COMPILE, 1024, resource_weights),
    "arguments-verify": case(TILE_LOOPS, 64, arguments),
    "arguments-compile": case(COMPILE, 64, arguments),
    "arguments-no-alias": case(normalize("no-alias") + " --may-alias", 16, arguments),
    "calls-verify": case(TILE_LOOPS, 40, calls),
    "calls-compile": case(COMPILE, 10, calls),
    "foreign-verify": case(passes("canonicalize") + " --allow-unregistered-dialect", 100, foreign),
    "branches-verify": case(passes("canonicalize"), 100, branches),
    "stencils-verify-lower": case(passes("lower-affine"), 20, stencils),
    "nests-verify-unroll": case(
        passes("func.func(affine-loop-unroll{unroll-factor=3})"), 40, nests
    ),
    "switch-verify": case(passes("lower-affine"), 256, switch),
    "switch-compile": case(COMPILE, 64, switch),
    "conditions-verify": case(passes("lower-affine"), 32, conditions),
    "conditions-compile": case(COMPILE, 10, conditions),
    "scalars-verify-one-op": case(PAIR, 20000, scalars, b=lambda n: scalars(n, commuted=True)),
    "floats-verify-one-op": case(
        PAIR, 1000, lambda n: scalars(n, kind="f32"), b=lambda n: scalars(n, True, "f32")
    ),
}
