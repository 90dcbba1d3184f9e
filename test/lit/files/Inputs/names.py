"""Checks that hostile symbol names and paths come back as they are in each kind of report."""

import html.parser
import json
import pathlib
import subprocess
import urllib.parse

NAME = 'a"b\\c\n</script><img src=x onerror=y>&amp;%41 ${x} \u00e9'
SYMBOL = "".join(f"\\{byte:02X}" for byte in NAME.encode())
PATH = 'it\'s "a" <img src=x> #%41?&$(touch made) \u00e9.mlir'


def write(path, op, symbol=SYMBOL):
    pathlib.Path(path).write_text(
        f'func.func @"{symbol}"(%x: i8, %y: i8) -> i8 {{\n'
        f"  %r = arith.{op} %x, %y : i8\n  return %r : i8\n}}\n"
    )


def nform(code, *words):
    done = subprocess.run(["nform", *words], capture_output=True, check=False)
    assert done.returncode == code, done
    return done.stdout.decode()


write(PATH, "addi")
write("after.mlir", "subi")
report = json.loads(nform(1, "verify", "after.mlir", PATH, "--format", "json"))
assert NAME in report["diagnostics"][0]["message"], report
assert report["diagnostics"][0]["file"] == PATH, report

sarif = json.loads(nform(1, "verify", "after.mlir", PATH, "--format", "sarif"))
result = sarif["runs"][0]["results"][0]
assert "</script><img src=x onerror=y>" in result["message"]["text"], result
uri = urllib.parse.urlsplit(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
assert urllib.parse.unquote(uri.path) == PATH and " " not in uri.path, uri

# Bytes that are no UTF-8 must not spoil the document.
write("bytes.mlir", "addi", "\\FF\\00")
for kind in ("json", "sarif"):
    assert "\ufffd" in str(json.loads(nform(3, "verify", "bytes.mlir", PATH, "--format", kind)))

rules = PATH.replace(".mlir", ".nf")
pathlib.Path(rules).write_text(
    "form wrong {\n  forbid arith.addi(_, _)\n  rule flip: arith.addi(x, y) => arith.subi(x, y)\n}"
)
nform(1, "fuzz", PATH, "--load", rules, "--form", "wrong", "--findings", "1", "-o", "campaign")
tags, texts = set(), []
parser = html.parser.HTMLParser()
parser.handle_starttag = lambda tag, _: tags.add(tag)
parser.handle_data = texts.append
parser.feed(pathlib.Path("campaign/report.html").read_text())
assert not tags & {"img", "script"}, tags
assert "<img src=x onerror=y>" in "".join(texts) and "<img src=x> #%41" in "".join(texts)

(reproducer,) = pathlib.Path("campaign/findings").glob("*.mlir")
command = reproducer.read_text().splitlines()[0].removeprefix("// RUN: ")
command = "%".join(part.replace("%s", str(reproducer)) for part in command.split("%%"))
assert subprocess.run(command, shell=True, check=False).returncode == 1
assert not pathlib.Path("made").exists()
