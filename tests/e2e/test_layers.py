"""The check that keeps the product's folders running one way."""
import shutil

import pytest

from harness import ROOT


@pytest.fixture
def tree(box):
    for top in ("daemon", "shim", "web"):
        shutil.copytree(ROOT / top, box.dir / top)
    assert box.execute([ROOT / ".ci/layers", box.dir]).returncode == 0
    return box.dir


@pytest.mark.parametrize("path, line", [
    ("daemon/model/job.c", '#include "document/lists.h"'),
    ("daemon/store/store.c", "# include <alerts/judge.h>"),
    ("daemon/base/list.c", '#include "../model/job.h"'),
    ("daemon/cli/run/plan.c", '#include "cli/command.h"'),
    ("daemon/node/loop.c", '#include "shim/rank.h"'),
    ("daemon/unlisted/new.c", ""),
    ("shim/rank.c", '#include "daemon/base/list.h"'),
])
def test_a_forbidden_include_is_named(box, tree, path, line):
    (tree / path).parent.mkdir(exist_ok=True)
    (tree / path).write_text(line + "\n")
    done = box.execute([ROOT / ".ci/layers", tree])
    assert done.returncode == 1 and done.stderr.startswith(path)


def test_a_folder_with_too_many_files_is_named(box, tree):
    for number in range(40):
        (tree / f"web/css/{number}.css").touch()
    assert "web/css/ has more than 40" in box.execute([ROOT / ".ci/layers", tree]).stderr
