import ctypes
import os
import pickle
import signal
import subprocess
import sys
import threading

import pytest
from conftest import (
    AXPY,
    MATMUL,
    SHIFT,
    engines_under,
    next_line,
    start_python,
    status_of,
    wait_for,
)

import nform


def scalar(body):
    return f"func.func @f(%x: i32, %y: i32) -> i32 {{\n{body}\nreturn %r : i32\n}}"


SUM, SWAPPED = scalar("%r = arith.addi %x, %y : i32"), scalar("%r = arith.addi %y, %x : i32")
DIFFERENCE = scalar("%r = arith.subi %x, %y : i32")
OFFSET = scalar("%c = arith.constant 3 : i32\n%r = arith.subi %x, %c : i32")


def test_verify_proves_and_refutes():
    assert isinstance(nform.verify(SUM, SWAPPED), nform.Proved)
    wrong = nform.verify(SUM, DIFFERENCE)
    assert isinstance(wrong, nform.Refuted) and not wrong.proved
    assert wrong.diagnostics[0].severity == "error" and "arg" in wrong.details["witness"]
    assert nform.verify(SUM, DIFFERENCE, assume="arg1 == 0").proved


def test_pipeline_leaves_no_file_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert nform.verify(AXPY, pipeline="lower-affine").proved
    with pytest.raises(nform.InputError, match="no-such-pass"):
        nform.verify(AXPY, pipeline="no-such-pass")
    assert not os.listdir()


def test_a_lowering_is_proved_unless_the_proof_ends_before_it():
    pipeline = "lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"
    whole = nform.verify(AXPY, pipeline=pipeline)
    assert whole.proved and "proof_ends_at" not in whole.details
    ended = nform.verify(AXPY, pipeline=pipeline, prove_until="loops")
    assert ended.proved and ended.details["proof_ends_at"]["step"] == 2


def test_a_verdict_is_no_boolean():
    unknown = nform.verify(SUM, SWAPPED.replace("@f", "@g"))
    assert isinstance(unknown, nform.Unknown)
    for verdict in (unknown, nform.verify(SUM, SUM)):
        with pytest.raises(TypeError, match="no boolean"):
            bool(verdict)
        assert verdict not in (True, False)
        assert pickle.loads(pickle.dumps(verdict)) == verdict
    with pytest.raises(nform.VerdictError, match="no output"):
        print(unknown.output)


def test_check_and_normalize():
    assert isinstance(nform.check(AXPY, "perfect-nest"), nform.Refuted)
    result = nform.normalize(AXPY, "perfect-nest", prove=True)
    assert result.proved
    assert isinstance(nform.check(result.output, "perfect-nest"), nform.Passed)


def test_forms_and_rules_declared_in_python():
    def form(result):
        rule = nform.Rule("to-sum", "arith.subi(x, const c)", result)
        return nform.Form("sums", forbid="arith.subi(_, const _)", rules=[rule])

    right = form("arith.addi(x, const -c)")
    assert "arith.addi" in nform.normalize(OFFSET, right, prove=True).output
    assert nform.certify(right).proved
    assert nform.certify(str(right)).proved
    wrong = nform.certify(form("arith.addi(x, const c)"))
    assert isinstance(wrong, nform.Refuted)
    assert __file__ in [found.file for found in wrong.diagnostics]
    assert isinstance(nform.check(OFFSET, nform.Form("more", extends=right)), nform.Refuted)


def test_a_bad_rule_points_to_its_line():
    line = next_line()
    rule = nform.Rule("broken", "arith.subi(x, y)", "z")
    with pytest.raises(nform.InputError) as raised:
        nform.check(SUM, nform.Form("bad", rules=[rule]))
    assert (raised.value.diagnostics[0].file, raised.value.diagnostics[0].line) == (__file__, line)


def test_inputs_are_text_bytes_or_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "-it's $(a) file.mlir"
    path.write_text(SUM)
    for source in (path, path.name, SUM.encode()):
        assert nform.verify(source, SWAPPED).proved


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nform.check("func.func @f(", "any"), "<ir>:1:"),
        (lambda: nform.check("absent.mlir", "any"), "absent.mlir: error: cannot read"),
        (lambda: nform.check(SUM, "fodled"), "did you mean 'folded'"),
        (lambda: nform.check(b"\xff\x00", "any"), "<ir>"),
        (lambda: nform.verify(SUM, SUM, timeout=0), "--timeout"),
        (lambda: nform.verify(SUM, SUM, assume="\0"), "null"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(nform.InputError, match=message) as raised:
        call()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_unknown_option():
    with pytest.raises(TypeError, match="unknown option 'fmaa'"):
        nform.verify(SUM, SUM, fmaa=True)


def test_compile(tmp_path):
    assert "_mlir_ciface_f" in nform.compile(SHIFT, "c").output
    assert nform.compile(SUM, "shared", to=tmp_path / "f.so", prove=True).proved
    assert ctypes.CDLL(tmp_path / "f.so")._mlir_ciface_f(2, 3) == 5


def test_the_command_line_comes_with_the_package():
    command = [sys.executable, "-m", "nform", "check", "-", "--form", "generic"]
    assert subprocess.run(command, input=MATMUL, text=True, capture_output=True).returncode == 1


def test_a_crash_is_unknown_and_other_threads_run_meanwhile(tmp_path):
    os.mkfifo(tmp_path / "never.mlir")

    def crash():
        ((_, engine),) = wait_for(lambda: list(engines_under(os.getpid())))
        os.kill(engine, signal.SIGSEGV)

    threading.Thread(target=crash).start()
    verdict = nform.check(tmp_path / "never.mlir", "any")
    assert isinstance(verdict, nform.Unknown) and "Segmentation fault" in str(verdict)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_engine_ends_with_the_call(tmp_path, number):
    os.mkfifo(tmp_path / "never.mlir")
    code = f"""
import nform, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    nform.check({str(tmp_path / "never.mlir")!r}, "any")
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.read()
"""
    with start_python(code, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        with open(tmp_path / "never.mlir", "w"):  # This waits for the engine to read.
            ((_, engine),) = engines_under(python.pid)
            python.send_signal(number)
            wait_for(lambda: status_of(engine, "State") in (None, "Z"))
        assert python.communicate("")[0] == ("interrupted\n" if number == signal.SIGINT else "")


def test_the_stubs_match_the_extension():
    import ast
    import pathlib

    from nform import _native

    stubs = ast.parse(pathlib.Path(nform.__file__).with_name("_native.pyi").read_text())
    classes = [node for node in stubs.body if isinstance(node, ast.ClassDef)]
    assert {node.name for node in classes} == {n for n in dir(_native) if n[0] != "_"}
    for node in classes:
        for method in node.body:
            actual = getattr(getattr(_native, node.name), method.name).__nb_signature__[0][0]
            names = [argument.arg for argument in method.args.args[1:]]
            assert [part.split()[-1] for part in actual.split(":")[:-1]] == names
