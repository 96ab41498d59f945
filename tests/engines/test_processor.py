import os
import subprocess
import sys

SCRIPT = """
from mcd.baselines.loops import _compiled
from mcd.engines.fused.simd import entry_point

@_compiled
def double(x):
    return 2 * x

@entry_point
def triple(x):
    return 3 * x

print(double(2), triple(2), len(double.stats.cache_hits) + len(triple.stats.cache_hits))
"""


def test_each_processor_has_its_own_cache_and_finds_it_again(tmp_path):
    (tmp_path / "node.py").write_text(SCRIPT)

    def node(**processor):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), **processor}
        command = [sys.executable, tmp_path / "node.py"]
        printed = subprocess.check_output(command, env=environment, text=True)
        return printed.strip(), len(list(tmp_path.rglob("*.nbi")))

    assert node() == ("4 6 0", 2)
    assert node(NUMBA_CPU_NAME="generic") == ("4 6 0", 4)
    assert node() == ("4 6 2", 4)
