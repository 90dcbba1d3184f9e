"""Spells an example affine kernel as the C that a person would write.

Arrays are `restrict` parameters of constant size, which is what clang and Polly do best on.
"""

import re

TYPES = {"f64": "double", "i32": "int", "i64": "long", "index": "long"}
EXPRESSIONS = {
    "arith.addf": "{0} + {1}",
    "arith.addi": "{0} + {1}",
    "arith.subf": "{0} - {1}",
    "arith.mulf": "{0} * {1}",
    "arith.divf": "{0} / {1}",
    "arith.negf": "-{0}",
    "arith.maxsi": "{0} > {1} ? {0} : {1}",
    "arith.select": "{0} ? {1} : {2}",
    "arith.index_cast": "{0}",
    "arith.sitofp": "(double){0}",
    "arith.constant": "{0}",
    "math.sqrt": "__builtin_sqrt({0})",
    "math.exp": "__builtin_exp({0})",
    "math.exp2": "__builtin_exp2({0})",
}
COMPARISONS = {"ole": "<=", "slt": "<", "eq": "=="}


def signature_of(text: str) -> tuple[str, list[tuple[str, int, str]]]:
    """The function's name, and the name, rank and element type of each argument."""
    header = re.search(r"func\.func @(\w+)\(([^)]*)\)", text)
    assert header
    found = re.findall(r"%(\w+): (?:memref<((?:\?x)*))?(\w+)", header[2])
    return header[1], [(name, shape.count("?"), element) for name, shape, element in found]


def inline_maps(line: str) -> str:
    """Replaces each affine map or set, with its operands, by its expression."""

    def apply(use: re.Match[str]) -> str:
        operands = dict(
            zip(re.findall(r"\w+", use[1]), re.findall(r"\w+", use[3]), strict=True),
        )
        body = re.sub(r"[a-z]\w*", lambda name: operands[name[0]], use[2])
        return "(" + body.replace(",", " &&") + ")"

    return re.sub(r"affine_\w+<(.*?) (?:->|:) \((.*?)\)>(\(.*?\)(?:\[.*?\])?)", apply, line)


def statement(line: str, carried: list[list[str]]) -> str:
    """`carried` has the variables that each open loop or branch carries."""
    line = re.sub(r"\[(.*)\]", lambda at: "[" + (at[1] or "0").replace(", ", "][") + "]", line)
    result, _, rest = line.partition(" = ") if re.match(r"\w+ = ", line) else ("", "", line)
    op, _, tail = rest.partition(" ")
    operands = tail.split(" : ")[0].split(", ")
    if loop := re.match(r"affine\.for (\w+) = (.*) to (.*?)(?: iter_args\((.*)\) -> .*)? {", rest):
        counter, lower, upper, inits = loop.groups()
        # They get a scope of their own, and a result is the first one's last value.
        carried.append([result, *re.findall(r"(\w+) =", inits or "")])
        head = f"double {result}; " * bool(result) + "{" + f"double {inits}; " * bool(inits)
        return f"{head} for (long {counter} = {lower}; {counter} < {upper}; {counter}++) {{"
    if op == "affine.if":
        carried.append([""])
        return f"{{ if {tail}"
    if line == "}":
        result, *variables = carried.pop()
        return f"}} {result} = {variables[0]}; }}" if result else "}}"
    if op == "affine.yield":
        pairs = list(zip(carried[-1][1:], operands, strict=True))
        return "".join(f"double new_{old} = {new}; " for old, new in pairs) + "".join(
            f"{old} = new_{old}; " for old, _ in pairs
        )
    if op == "affine.store":
        return f"{operands[1]} = {operands[0]};"
    if op.startswith("memref.alloc"):
        return f"double {result}[{op[op.index('(') + 1 : -1] or 1}];"
    if op == "memref.dim":
        value = "SIZE"
    elif op.startswith("arith.cmp"):
        value = f"{operands[1]} {COMPARISONS[operands[0]]} {operands[2]}"
    elif op == "affine.load":
        value = operands[0]
    elif result:
        value = EXPRESSIONS[op].format(*operands)
    else:
        return line if line == "} else {" else ""
    return f"__auto_type {result} = {value};"


def to_c(text: str, size: int) -> str:
    """The function is called `kernel`. Each dimension has `size` elements."""
    parameters = []
    for name, rank, element in signature_of(text)[1]:
        shape = ("[SIZE]" * rank).replace("[", "[restrict ", 1)
        parameters.append(f"{TYPES[element]} v_{name}{shape}")
    body = text[text.index(") {") + 3 : text.rindex("}")].replace("%", "v_").replace("symbol", "")
    carried: list[list[str]] = []
    lines = [statement(inline_maps(line.strip()), carried) for line in body.splitlines()]
    head = [f"#define SIZE {size}L", f"void kernel({', '.join(parameters)}) {{"]
    return "\n".join([*head, *lines, "}\n"])
