"""A real job of one rank with very many sites, for the benchmarks of large jobs."""
import subprocess

from harness import compile_hollow_mpi

FRAMES = 19
LEVELS = FRAMES - 2  # between main and the function that calls MPI
CASES = 100

MAIN = """
int main(void)
{
    MPI_Init(0, 0);
    for (int first, end; scanf("%%d %%d", &first, &end) == 2;)
        for (int site = first; site < end; site++)
            for (int left = 1 + site * 7919u %% %d; left > 0; left--)
                %s(site);
    printf("%%d\\n", created);
    return MPI_Finalize();
}
"""
HEAD = """#include <stdio.h>
int MPI_Init(int *, char ***), MPI_Type_contiguous(int, int, int *), MPI_Finalize(void);
static int created;
static void make_type(int site)
{
    int type;
    created += MPI_Type_contiguous(1 + site, 0x4c000405, &type) == 0;
}
"""


def repeating():
    """Each bit of a site's number chooses one of two lines, so the job has only 36 frames."""
    callee, text = "make_type", HEAD
    for level in range(LEVELS):
        text += (f"static void level_{level}(int site)\n{{\nif (site >> {level} & 1)\n"
                 f"{callee}(site);\nelse\n{callee}(site);\n}}\n")
        callee = f"level_{level}"
    return text + MAIN % (1, callee)


def distinct(sites):
    """Each site has a line of its own at every level, and other counts than its neighbours."""
    groups, parts = range(-(-sites // CASES)), [HEAD]
    for level in range(LEVELS):
        for group in groups:
            callee = f"level_{level - 1}_{group}" if level else "make_type"
            parts.append(f"static void level_{level}_{group}(int site)\n{{\n"
                         f"switch (site % {CASES}) {{\n")
            parts += [f"case {case}: {callee}(site); break;\n" for case in range(CASES)]
            parts.append("}\n}\n")
    tops = ", ".join(f"level_{LEVELS - 1}_{group}" for group in groups)
    parts.append(f"static void (*const tops[])(int) = {{{tops}}};\n")
    return "".join(parts) + MAIN % (97, f"tops[site / {CASES}]")


def build(box, source):
    """For each line "FIRST END" of its input, the program makes datatypes at those sites. At the
    end it prints how many it has made."""
    compile_hollow_mpi(box.dir / "libmpi.so")
    (box.dir / "job.c").write_text(source)
    subprocess.run(["cc", "-g", box.dir / "job.c", box.dir / "libmpi.so", "-o", box.dir / "job"],
                   check=True)
    return box.dir / "job"
