# SPDX-License-Identifier: GPL-2.0
"""Parse, deep-copy and compile the first N files of the standard library."""

import ast
import copy
import os
import sys
from pathlib import Path

for path in sorted(Path(os.__file__).parent.glob("*.py"))[:int(sys.argv[1])]:
    compile(copy.deepcopy(ast.parse(path.read_bytes())), path.name, "exec")
