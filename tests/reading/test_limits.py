"""Small files that would unpack past a limit are refused in little memory."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from oversized import FILES

from numosim_eval import InputError
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import LIMITS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

# The cap also counts what allocators merely reserve, so it is loose, and the peak in use is checked too.
CAPPED = """
import re, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
from numosim_eval import InputError
from numosim_eval.reading.formats import read_table
from numosim_eval.reading.source import Source
try:
    print(read_table(Source.of(sys.argv[1])).rows, "rows")
except InputError as error:
    print(error)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.parametrize("name", FILES)
def test_the_answer_comes_within_half_a_gigabyte(tmp_path, name):
    write, answer = FILES[name]
    write(tmp_path / name)
    run = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / name], capture_output=True, text=True, check=False)
    assert answer in run.stdout, run.stderr
    assert int(run.stdout.split()[-1]) < 500_000


def test_a_gzip_is_too_large_only_by_its_real_size(tmp_path, monkeypatch):
    noise = "".join(f"{score}\n" for score in np.random.default_rng(0).random(10_000))
    text = ("score\n" + "0.5\n" * 600_000 + noise).encode()  # its start packs far better than its end
    (path := tmp_path / "run.csv.gz").write_bytes(gzip.compress(text))
    monkeypatch.setitem(LIMITS, "bytes unpacked", len(text))
    assert read_table(Source.of(path)).rows == 610_000
    monkeypatch.setitem(LIMITS, "bytes unpacked", len(text) - 1)
    with pytest.raises(InputError, match="too large"):
        read_table(Source.of(path))
