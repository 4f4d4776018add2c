"""The manual pages and the bash completion agree with the program, and the links in docs/ work."""
import re
import subprocess

import pytest

from harness import BUILD, MPICH, ROOT, TYPEWATCH


def help_of(*command):
    return subprocess.check_output([TYPEWATCH, *command, "--help"], text=True)


COMMANDS = re.findall(r"^  (\w+) ", help_of().split("Commands:")[1].split("\n\n")[0], re.M)
KINDS = re.findall(r'X\(\d+, \w+, "(\w+)"', (ROOT / "shim/common/kinds.h").read_text())
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def flags_of(command):
    return re.findall(r"^  (--[\w-]+)", help_of(command).partition("Flags:")[2].split("\n\n")[0],
                      re.M)


def rendered(page):
    subprocess.run(["mandoc", "-T", "lint", "-W", "warning", page], check=True)
    text = subprocess.check_output(["mandoc", "-T", "ascii", "-O", "width=500", page], text=True)
    return " ".join(re.sub(".\b", "", text).split())


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def links_of(page):
    """Each relative link, as the file that it names and its anchor or ""."""
    for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose_of(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path if path else page).resolve(), anchor


def anchors_of(page):
    """The anchors that GitHub gives the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose_of(page), re.M)}


def complete(box, line):
    """What Tab offers at the end of a line."""
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _typewatch "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\\n' "${COMPREPLY[@]}" """
    done = box.execute(["bash", "-c", script, "bash", ROOT / "deploy/shell/completion.bash",
                        "typewatch", *line.split(" ")])
    assert done.stderr == ""
    return set(done.stdout.splitlines()) - {""}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_page_says_all_that_its_help_does(command):
    page = rendered(BUILD / f"deploy/man1/typewatch-{command}.1")
    for line in help_of(command).removeprefix("usage: ").splitlines():
        if not re.fullmatch(r"Flags:|Examples?:", line):
            assert " ".join(line.split()).rstrip(".") in page


def test_the_main_page_has_every_command_and_variable():
    page = rendered(ROOT / "deploy/man/typewatch.1")
    assert "run" in COMMANDS
    assert sorted(re.findall(r"typewatch-(\w+)\(1\)", page)) == sorted(COMMANDS)
    users_part = (ROOT / "shim/common/environment.h").read_text().partition("Set by")[0]
    variables = {*re.findall(r"TYPEWATCH_\w+", users_part), "TYPEWATCH_TRACE_LIMIT"}
    assert set(re.findall(r"TYPEWATCH_\w+", page)) == variables


def test_every_setting_is_in_its_page_and_the_annotated_file(box):
    (box.dir / "wrong.ini").write_text("no_such_key = 1\n")
    refusal = box.typewatch("serve", "--config", "wrong.ini").stderr
    keys = set(refusal.partition("one of ")[2].strip().split(", "))
    source = (ROOT / "deploy/man/typewatch.ini.5").read_text()
    documented = " ".join(re.findall(r"^\.TP\n\.BR? (.*)", source, re.M))
    assert set(re.findall(r"\w+", documented)) == keys
    annotated = (ROOT / "deploy/systemd/typewatch.ini").read_text()
    for_run_alone = {"fail_if", "baseline", "idle_seconds"}
    assert set(re.findall(r"^#?(\w+) =", annotated, re.M)) == keys - for_run_alone


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = [(path, anchor) for path, anchor in links_of(page)
              if not path.exists() or (anchor and anchor not in anchors_of(path))]
    assert broken == []


def test_the_readme_lists_every_page():
    assert sorted(re.findall(r"^\| \[[^]]+\]\(docs/(\S+)\) \|", README.read_text(), re.M)) == [
        page.name for page in PAGES]


def test_completion_offers_every_command_and_flag(box):
    assert complete(box, "") == {*COMMANDS, "--help", "--version"}
    assert "--fail-if" in flags_of("run")
    for command in COMMANDS:
        assert complete(box, f"{command} --h") >= {"--help"}
        assert complete(box, f"{command} -") == {*flags_of(command), "--help"}


def test_completion_offers_values(box):
    (box.dir / "odd $(name).json").touch()
    (box.dir / "odd-directory").mkdir()
    assert complete(box, "report --format ") == {"text", "json", "html", "profile", "folded",
                                                 "baseline", "junit"}
    assert complete(box, "report --format = h") == {"html"}
    assert complete(box, "trace --format ") == {"text", "jsonl", "c"}
    assert complete(box, "run --watch ") == {*KINDS, "request", "default", "all"}
    assert complete(box, "run --watch file,d") == {"file,datatype", "file,default"}
    assert complete(box, "diff --handle ") == {*KINDS, "request", "any"}
    assert complete(box, "run --fail-if a") == {"any", "alerts"}
    assert complete(box, "run --report odd") == {"odd $(name).json", "odd-directory"}
    assert complete(box, "run --trace odd") == {"odd-directory"}
    assert complete(box, "run --quiet --name x mpiexec.mpi") == {"mpiexec.mpich"}
    assert complete(box, "run -- mpiexec -n 2 odd-") == {"odd-directory"}


def test_completion_offers_jobs(box):
    _, job = box.watch(MPICH.launch(1, box.build("lopsided.c")))
    assert complete(box, "status ") == {"latest", job["id"]}
