"""python -m benchmarks [SUITE ...]: runs every suite, or those named, and prints a Markdown table for each."""

import os
import platform
import sys

from benchmarks import browser, command_line, coverage, in_memory, limits, loop, projects, steadiness
from benchmarks import map as map_page
from benchmarks.inputs import scratch

SUITES = {
    "in-memory": ("In memory", in_memory.rows),
    "command-line": ("Command line and Python", command_line.rows),
    "projects": ("Projects", projects.rows),
    "browser": ("In the browser", browser.rows),
    "map": ("The map", map_page.rows),
    "loop": ("Versions of a detector", loop.rows),
    "steadiness": ("Steadiness", steadiness.rows),
    "limits": ("Refusals", limits.rows),
    "coverage": ("Coverage of the intervals", coverage.rows),
}

names = sys.argv[1:] or list(SUITES)
if unknown := set(names) - set(SUITES):
    sys.exit(f"No suite is named {min(unknown)}. The suites: {', '.join(SUITES)}.")
print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
with scratch() as home:
    os.environ["NUMOSIM_EVAL_HOME"] = str(home)
    for name in names:
        title, rows = SUITES[name]
        print(f"\n## {title}\n\n| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
        for row in rows():
            print(f"| {row.work} | {row.measured} | {row.target} | {row.verdict} |", flush=True)
