"""Prints PyIceberg's CPU seconds for planning a scan, and the bytes it counted."""

import sys
import time

# PyIceberg would import PyArrow while it is being timed.
import pyiceberg.io.pyarrow  # type: ignore[import-not-found]  # noqa: F401
from pyiceberg.table import StaticTable  # type: ignore[import-not-found]

before = time.process_time()
tasks = StaticTable.from_metadata(sys.argv[1]).scan().plan_files()
total = sum(task.file.file_size_in_bytes for task in tasks)
print(time.process_time() - before, total)
