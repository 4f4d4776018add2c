"""What the tests of gates, baselines and JUnit reports share: launches of gated.c."""
import shlex

from harness import MPICH, ROOT, marked_line

RELEASED = ROOT / "tests/fixtures/schema-1-nodes/report-2.json"
HEAD = "typewatch-baseline 1\n"


def place_of(mark):
    return f"gated.c:{marked_line('gated.c', f'// {mark}')}"


def launch(box, scenes, ranks=2):
    program = box.dir / "gated"
    return MPICH.launch(ranks, program if program.exists() else box.build("gated.c"),
                        *scenes.split())


def suite(box, tests, ranks=2):
    """A command that launches each of {name: scenes}, and ends as the last one does."""
    return ["sh", "-c", "; ".join(
        shlex.join(["env", f"TYPEWATCH_TEST={name}", *launch(box, scenes, ranks)])
        for name, scenes in tests.items())]


def record(box, command, *flags, **options):
    """Run a command, write its baseline to the file `kept`, and return the entries."""
    done = box.typewatch("run", *flags, "--", *command, **options)
    assert done.returncode == 0, done.stderr
    written = box.typewatch("report", "--format", "baseline")
    assert written.returncode == 0, written.stderr
    (box.dir / "kept").write_text(written.stdout)
    return entries_of(written.stdout)


def entries_of(text):
    return [line for line in text.partition(HEAD)[2].splitlines() if line and line[0] != "#"]


def failed(done):
    return [line for line in done.stderr.splitlines() if "FAILED" in line]
