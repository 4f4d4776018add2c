"""The rig leaves nothing behind, even when its test is killed."""
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import wait_for
from rig import why_impossible

TEST = """from rig import Rig
with Rig() as rig:
    rig.output("n1", "setsid sleep 1000 >/dev/null 2>&1 </dev/null &")
    print(rig.dir, *rig.init_pids.values(), flush=True)
    input()
"""


def network_of(pid):
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


@pytest.mark.parametrize("killed", [False, True])
def test_no_process_is_left_in_its_namespaces(box, killed):
    if reason := why_impossible():
        pytest.skip(f"not run: {reason}")
    test = box.spawn([sys.executable, "-B", "-c", TEST], cwd=Path(__file__).parent)
    directory, *inits = test.stdout.readline().split()
    networks = {network_of(pid) for pid in inits}
    inside = [entry.name for entry in Path("/proc").glob("[0-9]*")
              if network_of(entry.name) in networks]
    assert len(networks - {None}) == 3 and len(inside) > len(inits)
    if killed:
        test.kill()
        shutil.rmtree(directory)
    test.communicate("\n")
    wait_for(lambda: not networks & set(map(network_of, inside)), "the rig to end")
    assert not Path(directory).exists()
