"""`top`, `status` and the report lead to the right job, node, rank and line, and `top` holds still.

A leak takes some 20 s to be seen, so all tests share two long jobs on two nodes."""
import re

import pytest

from harness import MPICH, PATIENCE, ROOT, SHIM, Sandbox, compile_program

SELECTED = re.compile(r"^> +([\d,]+) .*?(\w+) \(rivals", re.MULTILINE)


def launch(nodes, job, *command):
    """Two ranks on each node."""
    words = []
    for node in nodes:
        words += [":", "-n", 2, "-env", "LD_PRELOAD", SHIM, "-env", "TYPEWATCH_JOB", job,
                  "-env", "TYPEWATCH_SOCKET", node.socket, *command]
    return nodes[0].spawn([*MPICH.launcher, *words[1:]])


@pytest.fixture(scope="module")
def box():
    """Node n2, with ranks 0 and 1. Ranks 2 and 3 are on n10."""
    n2, n10 = nodes = Sandbox(), Sandbox()
    try:
        library, config = n2.dir / "host_name.so", n2.dir / "often.ini"
        compile_program(["cc", "-shared", "-fPIC", ROOT / "tests/browser/host_name.c"], library,
                        n2.dir)
        config.write_text("checkpoint_seconds = 1\nignore = vendor\n")
        n10.env["TYPEWATCH_STATE_DIR"] = str(n2.state)
        for name, node in zip(("n2", "n10"), nodes):
            node.serve("--config", config, env={"LD_PRELOAD": library, "NODE_NAME": name})
        handles, rivals = n2.build("handles.c"), n2.build("rivals.c")
        n2.jobs = [launch(nodes, "uneven", handles, 600, "keep:info:7340:0", "leak:info:40:3")]
        n2.wait_for_job(lambda job: job["rank_count"] == 4, "uneven")
        n2.jobs.append(launch(nodes, "rivals", rivals))
        n2.wait_for_job(lambda job: job["handles"].get("op", {}).get("counts", {}).get("live")
                        == 2400, "rivals")
        yield n2
    finally:
        (n2.dir / "stop").touch()
        for node in nodes:
            node.close()


def leaks(box, job, *ranges):
    """Wait until the job has a site that leaks on just these ranks, for each of the ranges."""
    def found(document):
        blocks = [document, *document["handles"].values()]
        return {site["growing_ranks"] for block in blocks for site in block["sites"]} >= {*ranges}
    box.wait_for_job(found, job)


def selection(screen):
    """The selected site's function, and its line of the screen."""
    match = SELECTED.search(screen)
    return match[2], screen[:match.start()].count("\n")


def test_a_selected_site_keeps_its_line_while_300_overtake_each_other(box, terminal):
    terminal.start("rivals")
    terminal.shows(r"\[all kinds\].* 2,400 ops$")
    terminal.press("N", "s", "Down", "Down")
    held = selection(terminal.shows(r"\[2,400 ops\]", "sort: live", "^> +12 ", " 3/100 of 300$"))
    # It is now behind 150 others, and so no longer in the list that a poll brings.
    (box.dir / "turn").touch()
    assert selection(terminal.shows(r"^> +4 ", r"^ +12 .* site")) == held
    terminal.press("Enter")
    terminal.shows("^4 live ops", f"^  {held[0]} ")
    (box.dir / "turn").unlink()
    terminal.shows("^12 live ops", f"^  {held[0]} ")
    terminal.press("4")
    terminal.shows(r"\[4 Nodes\]")
    terminal.press("1")
    assert selection(terminal.shows(r"\[2,400 ops\]", "sort: live", r"\[1 Sites\]")) == held


def test_top_opens_on_a_running_job_and_stays_while_60_others_come(box, terminal):
    box.typewatch("run", "--name", "job1", "--", "true")
    terminal.start()
    title = re.match(r"typewatch  (uneven|rivals) ", terminal.shows(r"\Atypewatch  \w+  "))[0]
    terminal.press("5")
    terminal.shows(" 1/3$")
    terminal.press("Down")
    row = re.search(r"^> \w+", terminal.shows(" 2/3$"), re.MULTILINE)[0]
    runs = 'for n in $(seq 2 60); do typewatch run --name job$n -- true; done'
    assert box.execute(["sh", "-c", runs]).returncode == 0
    terminal.shows(rf"\A{title}", f"^{row} ", " 2/62$")
    terminal.press("s", "s", "s", "s", "s")
    terminal.shows("sort: name", r" job1\n.* job2\n.* job3$")


def test_a_rank_that_stands_out_is_tied_to_its_line(box):
    leaks(box, "rivals", "3", "0-3")
    for command in ("status", "report"):
        text = box.typewatch(command, "rivals").stdout
        assert re.search(r"^  rank 3: leak of datatypes, \+\S+, from make_column ", text, re.M)
        assert re.search(r"^  rank 0: [\d,]+ datatypes, against .* from fill_cache ", text, re.M)
        assert "  rank 1: 300 infos, against a median of 2, no leak, from read_hints " in text
        assert re.search(r"MPI_Type_vector.* rank 3, \+", text)
        assert "\n  ignored    4 misuses\n" in text
    assert re.search(r"^ +[\d,]+ on rank 3, 20 each on ranks 0-2\n +make_column", text, re.M)
    assert re.search(r"^ +300 on rank 1, 2 each on ranks 0,2-3\n +read_hints", text, re.M)
    assert re.search(r"freed\n +site100 ", text), "the ranks hold the same"
    assert re.search(r"^ +3  n10 .*/min  make_column", text, re.M)
    assert re.search(r"^ +2  n10 .*/min  make_row", text, re.M)


def test_choosing_a_rank_lists_its_sites(box, terminal):
    leaks(box, "rivals", "3", "0-3")
    terminal.start("rivals")
    terminal.resize(80, 36)
    terminal.shows(r"^> .* make_row")
    terminal.press("Down")
    terminal.shows(r"^> .* make_column", r"^[\d,]+ on rank 3, 20 each on ranks 0-2$")
    terminal.press("2", "s", "End")
    terminal.shows(r"^> +3 .* n10", r"^-+\n[\d,]+ datatypes, \+[\d,]+/min: make_column")
    terminal.press("Enter")
    terminal.shows(r"\[2 Rank 3\]", r"^> .*/min .* make_column.*\n .* leak .* make_row", " 1/303$")
    terminal.press("3")
    terminal.shows(r"^> +4 +invalid free.* own .*\n +4  ignored .* vendor")
    terminal.resize(50, 36)
    terminal.shows(r"^ +4  ignored  vendor")
    terminal.resize(80, 36)
    terminal.press("2")
    terminal.shows(r"\[2 Rank 3\]")
    terminal.press("Escape", "Home", "Enter")
    terminal.shows(r"\[2 Rank 0\]", r"^ +20 datatypes .*\d +make_column", r"^ +7,000 .* fill_cache")


def test_a_node_that_leaks_comes_before_one_that_holds_more(box, terminal):
    leaks(box, "uneven", "3")
    box.wait_for_job(lambda job: job["hosts"][1]["handles"]["info"]["verdict"] == "growing",
                     "uneven")
    for command in ("status", "report"):
        text = box.typewatch(command, "uneven").stdout
        assert re.search(r"^  n10 +running +leaking +[\d,]+ infos +\+[\d,]+/min .*\n"
                         r"  n2 +running +steady +7,340 infos +<?\d+s ago", text, re.M), text
    terminal.start("uneven")
    terminal.shows("^handles is leaking")
    terminal.press("2")
    terminal.shows(r"^> +3 .*/min .* n10\n +0 +7,340 ")
    terminal.press("4")
    terminal.shows(r"^> .*/min +leaking .* n10\n +7,340 +steady .* n2$")
    terminal.press("s")
    terminal.shows("sort: name", r"^> .* n2\n.* n10$")


def test_top_opens_on_a_leak_and_stays_while_it_is_being_read(box, terminal):
    leaks(box, "rivals", "3")
    box.spawn(["typewatch", "run", "--", "cat"], env={"TYPEWATCH_JOB": "next"})
    box.wait_for_job(lambda job: job["state"] == "running", "next")
    terminal.start()
    title = re.match(r"typewatch  (uneven|rivals) ", terminal.shows(r"\Atypewatch  \w+  "))[0]
    terminal.press("4", "Down")
    terminal.shows(" 2/2$")
    (box.dir / "stop").touch()
    assert [job.wait(PATIENCE) for job in box.jobs] == [0, 0]
    assert "ALERT" not in terminal.shows(rf"\A{title} finished", " leaked +finished")
    terminal.press("5")
    terminal.shows(rf"\A{title}", r"^. next .* running")
    terminal.press("4", "Escape")
    terminal.shows(r"\Atypewatch  next ")
