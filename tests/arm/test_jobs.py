"""Emulated aarch64 ranks, with a shim that was built by itself, and this machine's daemon."""
from dataclasses import replace

import pytest

import test_guest
from arm import CLANG, GCC, NO_POINTERS, SIGNED, EmulatedMpi, clang_shim, guarded_shim, plain_shim
from cases import check_case, in_languages, leaking, named
from request_checks import check_every_request

BUILDS = {
    "frame pointers": EmulatedMpi(),
    "no frame pointers": EmulatedMpi((*GCC, NO_POINTERS)),
    "signed": EmulatedMpi((*GCC, SIGNED), guarded_shim),
    "clang, signed with the B key": EmulatedMpi(
        (*CLANG, "-mbranch-protection=pac-ret+leaf+b-key"), clang_shim)}
EACH_BUILD = pytest.mark.parametrize("mpi", BUILDS.values(), ids=BUILDS)


@EACH_BUILD
@pytest.mark.parametrize("case", in_languages(".c"), ids=str)
def test_counts_and_source_lines(box, case, mpi):
    check_case(box, case, mpi, ["-O2"])


@EACH_BUILD
def test_requests(box, mpi):
    check_case(box, named("small-send-never-waited"), mpi, ["-O2"])


@pytest.mark.parametrize("build", ["signed", "clang, signed with the B key"])
def test_every_call_that_makes_a_request(box, build):
    """Some have more arguments than there are registers for."""
    check_every_request(box, BUILDS[build], 1, 40)


@EACH_BUILD
def test_one_path_in_many_threads_is_one_site_and_is_seldom_unwound(box, mpi):
    """Unwinding runs on a work stack, so each time it blocks signals and unblocks them."""
    log = box.dir / "system-calls"
    logged = replace(mpi, emulator_flags=("-strace", "-D", log))
    _, job = check_case(box, named("threads-leak"), logged, ["-O2"])
    assert len(leaking(job)) == 1
    assert 0 < log.read_bytes().count(b"rt_sigprocmask") < job["counts"]["created"] / 5


@EACH_BUILD
def test_stacks_that_end_in_rubbish_or_are_jumped_out_of(box, mpi):
    test_guest.test_a_stack_that_ends_in_rubbish_is_cut_short_and_shortens_no_other(box, mpi, "-O2")
    test_guest.test_a_call_that_was_jumped_out_of_hides_no_second_try(box, mpi, "-O2")


@EACH_BUILD
@pytest.mark.parametrize("scene, mark", [("tasks", "IN TASK"), ("signals", "RAISED")])
def test_coroutines_and_signal_handlers_keep_their_callers(box, mpi, scene, mark):
    (site,) = test_guest.play(box, scene, "-O2", mpi)["sites"]
    assert test_guest.line(mark) in [frame["line"] for frame in site["stack"]]


@pytest.mark.parametrize("shim", [plain_shim, guarded_shim, clang_shim])
@pytest.mark.parametrize("flags", [[], ["--trace", "traces"]], ids=["counted", "traced"])
def test_every_call_needs_little_stack_and_keeps_errno_and_dlerror(box, shim, flags):
    mpi = EmulatedMpi(shim=shim)
    test_guest.test_every_call_needs_little_stack_and_keeps_errno_and_dlerror(box, mpi, flags)
