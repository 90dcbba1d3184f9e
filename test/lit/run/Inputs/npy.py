"""Writes .npy files as NumPy does: npy.py FILE DESCR FORTRAN_ORDER SHAPE FORMAT VALUE..."""

import struct
import sys

path, descr, fortran, shape, layout, *values = sys.argv[1:]
header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}"
header += " " * (-(len(header) + 11) % 64) + "\n"
with open(path, "wb") as file:
    file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
    file.write(struct.pack(layout, *map(int, values)))
