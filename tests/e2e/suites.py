"""A CTest suite of tests/programs/suite.c, whose tests fare in every way."""
from harness import MPICH, marked_line

ODD_NAME = "halo <b>&\x1b[2J"
SCENES = {"set_up": "few", "halo_3d": "leak", ODD_NAME: "leak", "multigrid": "hoard",
          "hints": "drip", "clean_up": "misuse few", "tidy": ""}


def place(function, mark):
    return f"{function} (suite.c:{marked_line('suite.c', mark)})"


def ctest(box):
    """Write the suite into the sandbox, and return the command that runs it."""
    program = box.build("suite.c")
    (box.dir / "CTestTestfile.cmake").write_text("".join(
        f"add_test(t{n} {' '.join(MPICH.launch(2, program))} {scenes})\n"
        f"set_tests_properties(t{n} PROPERTIES ENVIRONMENT [=[TYPEWATCH_TEST={name}]=])\n"
        for n, (name, scenes) in enumerate(SCENES.items())))
    return ["ctest", "-j", "2", "--quiet"]
