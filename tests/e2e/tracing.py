"""What the trace tests share."""
import json
import subprocess

from harness import MPICH, PROGRAMS


def build_scenes(directory):
    program = directory / "trace_scenes"
    subprocess.run([*MPICH.cc, "-g", PROGRAMS / "trace_scenes.c", "-pthread", "-o", program],
                   check=True)
    return program


def record(box, *command, mpi=MPICH, **options):
    """Trace one rank; return how `run` ended, the job document and the trace."""
    directory = box.dir / f"traces-{len(box.processes)}"
    done, job = box.watch(mpi.launch(1, *command), ["--trace", directory], **options)
    (trace,) = directory.iterdir()
    return done, job, trace


def show(box, trace, *flags):
    done = box.typewatch("trace", trace, *flags)
    assert done.returncode == 0, done.stderr
    return done


def statements(text):
    """The lines of a text trace without their remarks."""
    return [line.rpartition(" /* ")[0] for line in text.splitlines()]


def calls(box, trace, *flags):
    lines = show(box, trace, "--format", "jsonl", *flags).stdout.splitlines()
    return [json.loads(line) for line in lines]


def replay(box, trace, *flags, mpi=MPICH):
    """Build the trace's C program, with warnings as errors, and run it."""
    source = box.dir / "replay.c"
    source.write_text(show(box, trace, "--format", "c").stdout)
    program = box.build(source, "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", *flags,
                        mpi=mpi)
    return box.execute(mpi.launch(1, program))
