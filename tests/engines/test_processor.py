import os
import subprocess
import sys

SCRIPT = """
from mcd.baselines.loops import _compiled
from mcd.engines.fused.compilation import entry_point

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


def test_no_two_kernels_share_a_name_by_which_cached_code_could_confuse_them():
    from mcd.engines.fused import passes, sampling, shallow, training

    values = [
        one for module in (passes, sampling, shallow, training) for one in vars(module).values()
    ]
    functions = {one.py_func for one in values if hasattr(one, "py_func")}
    assert len({(one.__module__, one.__qualname__) for one in functions}) == len(functions) > 15
