"""Choosing the kinds of handle, and rules, alerts and exit statuses for each."""
import pytest

from harness import MPICH, OPENMPI

KINDS = ["datatype", "communicator", "window", "file", "group", "info", "op", "errhandler",
         "keyval"]


def handles(box, *orders, seconds=0, ranks=1, mpi=MPICH):
    return mpi.launch(ranks, box.build("handles.c", mpi=mpi), seconds, *orders)


@pytest.mark.parametrize("mpi, flags, variable, watched", [
    (MPICH, [], "", KINDS),
    (OPENMPI, [], "Infos  group", ["group", "info"]),
    (MPICH, ["--watch", "info,datatype"], "nonsense", ["datatype", "info"])])
def test_the_flag_or_else_the_variable_chooses_the_kinds(box, mpi, flags, variable, watched):
    command = handles(box, "keep:datatype:1", "keep:info:2", "keep:op:3", mpi=mpi)
    _, job = box.watch(command, flags, env={"TYPEWATCH_WATCH": variable})
    assert job["watched"] == watched
    assert job["counts"]["live"] == ("datatype" in watched)
    assert job["handles"]["info"]["counts"]["live"] == 2
    assert ("op" in job["handles"]) == ("op" in watched)


def test_the_choice_passes_a_launcher_that_holds_the_environment_back(box):
    launcher, *rest = handles(box, "keep:info:2")
    _, job = box.watch([launcher, "-genvnone", *rest], ["--watch", "info"])
    assert job["watched"] == ["info"]


@pytest.mark.parametrize("flags, variable, words", [
    (["--watch", "info,comm,op"], None, ["--watch: 'comm' is not a kind", ", ".join(KINDS)]),
    (["--watch", ""], None, ["--watch: the list is empty", ", ".join(KINDS)]),
    ([], "session", ["TYPEWATCH_WATCH: 'session' is not a kind", ", ".join(KINDS)]),
    (["--watch", "info", "--fail-if", "leak"], None, ["'leak' is about datatypes", "(info)"]),
    (["--alert", "rank op live > 1"], "info", ["about ops", "add op to TYPEWATCH_WATCH"])])
def test_a_wrong_choice_is_refused_before_the_job(box, flags, variable, words):
    done = box.typewatch("run", *flags, "touch", "started", env={"TYPEWATCH_WATCH": variable})
    assert done.returncode == 2 and not (box.dir / "started").exists()
    assert all(word in done.stderr for word in words), done.stderr
