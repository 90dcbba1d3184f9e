"""Prints a function with one result for each transcendental op, on arguments in its domain."""

UNARY = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1"
UNARY += " log log10 log1p log2 sin sinh tan tanh"
TYPE = "tensor<500xf32>"
calls = [f"{op} {'%large' if op == 'acosh' or 'log' in op else '%x'}" for op in UNARY.split()]
calls += ["atan2 %x, %large", "powf %large, %x"]
types = ", ".join([TYPE] * len(calls))
print(f"func.func @math(%x: {TYPE}) -> ({types}) {{")
print(f"  %two = arith.constant dense<2.0> : {TYPE}")
print(f"  %large = arith.addf %x, %two : {TYPE}")
for number, call in enumerate(calls):
    print(f"  %{number} = math.{call} : {TYPE}")
print(f"  return {', '.join(f'%{number}' for number in range(len(calls)))} : {types}\n}}")
