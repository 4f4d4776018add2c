"""`typewatch top` in a real terminal, which is tmux."""
import json
import os
import re
import signal
import time

import pytest

import suites
from documents import finding, node, site, store
from harness import MPICH, PATIENCE, kill_and_wait, marked_line, wait_for


def store_ocean(box, cache=50000, **fields):
    sites = [site("cache", cache, depth=40), site("make_column", 17856, growth=1440.0),
             site("churn", 900000, 900000), *(site(f"f{n}", 100 - n) for n in range(30))]
    store(box.state, node(sites, [finding("cleanup", 2)], **{"state": "running", **fields}))


def test_the_first_screen_says_whether_and_where(box, terminal):
    store_ocean(box)
    terminal.start()
    terminal.shows(r"^ocean is leaking 1,440 datatypes a minute in make_column \(halo.f90:9\)",
                   "^▁+▂+▃+▄+▅+▆+▇+█+ over 10m00s", r"^ALERT leak in make_column",
                   r"^> +17,856 +\+1,440/min +▁.*█ +make_column", r"^MPI_Type_vector\(64,",
                   r"^q quit .* 1/33$")
    assert terminal.has_colour()


def store_heading_for(box, level, **fields):
    """A leak of 400 MiB so far, at which memory lasts for three hours."""
    leak = site("make_column", 12, growth=0.5, bytes=400 << 20, growing_ranks="0")
    memory = {"resource": "memory", "limit": 4 << 30, "used": 1 << 30, "source": "cgroup",
              "host": "n1", "level": level, "growth_per_minute": 17 << 20, "seconds_left": 10800,
              "explained": True, "handle": "datatype", "site_id": leak["id"]}
    store(box.state, node([leak], state="running", misuse_count=0, handles={}, bytes=400 << 20,
                          datatype_bytes=400 << 20, limits=[memory], **fields))


def test_critical_and_the_time_left_show_at_any_width_and_without_colour(box, terminal):
    store_heading_for(box, "warning", id="slow", seconds=900)
    terminal.start(NO_COLOR="1")
    screen = terminal.shows(r"\Atypewatch  slow .* about 3 h left$", "LIVE +ABOUT +GROWTH",
                            r"^> +12  400 MiB .* make_column \(halo.f90:9\)",
                            "^limit: 1.0 GiB of 4.0 GiB of cgroup memory on n1, growing by")
    assert "CRITICAL" not in screen
    store_heading_for(box, "critical", id="fatal")
    terminal.press("5")
    terminal.shows("^> fatal +~3 h left +RUNNING-OUT .*\n  slow +~3 h left +leaking ")
    terminal.press("Enter")
    terminal.shows(r"\Atypewatch  fatal .* CRITICAL, about 3 h left$")
    terminal.resize(30, 6)
    terminal.shows(r"\A.{,5} CRITICAL, about 3 h left$")


def test_keys_sort_move_and_open_a_stack(box, terminal):
    store_ocean(box)
    terminal.start()
    terminal.shows("sort: worst", " 1/33$")
    terminal.press("s", "s", "s")
    terminal.shows("sort: created", r"^> +0 .* churn")
    terminal.press("r")
    terminal.shows("sort: created, reversed", r"^> +71 .* f29")
    terminal.press("End", "Up", "Enter")
    terminal.shows(r"^  cache +/home/u1/ocean/src/halo.f90:9", "more below")
    terminal.press("End")
    terminal.shows(r"caller_39 +/home/u1/ocean/src/main.f90:126\nq quit .* back$")
    terminal.press("Escape")
    terminal.shows(r"^> +50,000 .* cache", "32/33$")
    terminal.press("Tab")
    terminal.shows(r"\[2 Ranks\]", r"^> +0 +70,421 .* running +4000 +n1")
    terminal.press("3")
    terminal.shows(r"invalid free: already freed \S+ +cleanup", r"first freed in\n  tidy")
    terminal.press("4")
    terminal.shows(r"^> +70,421 +\+1,440/min +leaking +running +<?\d+s ago +0-1 +n1")
    terminal.press("?")
    terminal.shows("^Keys", "reverse the order")


def test_the_selection_stays_on_its_site(box, terminal):
    store_ocean(box)
    terminal.start()
    terminal.shows("sort: worst", " 1/33$")
    terminal.press("Down")
    terminal.shows(r"^> +50,000 .* cache", " 2/33$")
    store_ocean(box, cache=5)
    terminal.shows(r"^> +5 .* cache", " held 2/33$")
    terminal.press("Escape")
    terminal.shows(r"^> +17,856 .*\n +100 ", "  1/33$")


def test_a_held_row_keeps_its_line_under_a_heading_that_grows(box, terminal):
    def line_of(screen):
        return screen[:screen.index("\n> ")].count("\n")
    store(box.state, node([site("cache", 50000), site("f0", 100)], state="running"))
    terminal.start()
    terminal.shows(" 1/2$")
    terminal.press("Home")
    before = terminal.shows(" held 1/2$")
    store_ocean(box)
    after = terminal.shows("^ALERT leak", "^note: ", r"^> +50,000 .* cache.*\n +17,856 ")
    assert line_of(after) == line_of(before)


def test_a_damaged_job_is_listed(box, terminal):
    store(box.state, node([site("a", 5)], id="broken")).write_text("{")
    store_ocean(box)
    terminal.start()
    terminal.press("5")
    terminal.shows(r"^> 7f3a9c01d2e4 .*\n  broken +unreadable$")


def test_it_waits_for_a_job_follows_the_next_and_lets_one_be_chosen(box, terminal):
    terminal.start()
    terminal.shows("no job yet", r"typewatch\s+run")
    store(box.state, node([site("a", 5, 5)], id="first", name="tidy", ended=time.time() - 9000))
    terminal.shows("^tidy finished after 10m00s with no live datatypes")
    store_ocean(box)
    terminal.shows("^ocean is leaking")
    terminal.press("5")
    terminal.shows(r"^> 7f3a9c01d2e4 .* ocean\n  first .* clean +0 +tidy")
    terminal.press("Down", "Enter")
    terminal.shows("^tidy finished", r"\[1 Sites\]")


def test_any_size_will_do(box, terminal):
    store_ocean(box)
    terminal.start()
    terminal.shows("1/33$")
    terminal.resize(170, 50)
    terminal.shows("CREATED +RANKS +CALL", r"^q quit.{150,}1/33\n\Z")
    for columns, lines in ((1, 1), (3, 40), (200, 2), (20, 5)):
        terminal.resize(columns, lines)
        terminal.press("?", "End", "?", "Enter", "End", "Enter", "NPage", "Home")
    terminal.resize(40, 12)
    terminal.shows("^ocean is leaking", r"^> +17,856  make_column \(halo.f90:9\)")


def test_a_plain_terminal_gets_ascii_and_no_colour(box, terminal):
    store_ocean(box, name="océan")
    terminal.start(LC_ALL="C", NO_COLOR="1")
    assert terminal.shows(r"^oc\?an is leaking", "^_+[.]+:+#+ over", "1/33$").isascii()
    assert not terminal.has_colour()


def test_control_characters_never_reach_the_terminal(box, terminal):
    name = "日本\x1b]0;owned\x07\x9b2J\r\u202e"
    store(box.state, node([site(name, 5, example=name)], [finding(name, 1)], name=name,
                          host="n\x1b]0;owned\x07", notes=[name]))
    terminal.start()
    for keys, title in ((["1"], "1 Sites]"), (["Enter"], "Esc back"), (["2"], "2 Ranks]"),
                        (["3"], "3 Findings]"), (["4"], "4 Nodes]"), (["5"], "5 Jobs]")):
        terminal.press(*keys)
        assert "\u202e" not in terminal.shows(re.escape(title), r"日本\?\]0;owned\?+2J")
    assert "owned" not in terminal.tmux("display-message", "-p", "#{pane_title}")


@pytest.mark.parametrize("key, status", [("q", "0"), ("C-c", r"\d+")])
def test_leaving_restores_the_terminal(box, terminal, key, status):
    store_ocean(box)
    terminal.start(TERM="a-terminal-too-new-to-be-known")
    terminal.shows("1/33$")
    terminal.press(key)
    screen = terminal.shows(f"ended with {status}$", r"(^| )icanon\b", r"(^| )echo\b")
    assert "ocean" not in screen


def test_without_a_capable_terminal_it_prints_the_status(box, terminal):
    store(box.state, node([site("cache", 7)], ended=time.time() - 9 * 86400))
    piped = box.typewatch("top")
    assert piped.returncode == 0
    assert "cache (halo.f90:9)" in piped.stdout and piped.stdout == box.typewatch("status").stdout
    terminal.start(TERM="dumb")
    terminal.shows("ocean finished", "ended with 0")


def test_an_unknown_job_is_an_error(box, terminal):
    terminal.start("nonesuch")
    terminal.shows("^typewatch: no job 'nonesuch'", "ended with 1")


def test_all_kinds_share_the_tables_and_a_key_narrows_them(box, terminal):
    program = box.build("handles.c")
    run = box.spawn(["typewatch", "run", "--", *MPICH.launch(
        2, program, "600", "keep:communicator:300:1", "keep:datatype:40", "keep:group:1")])
    terminal.start()
    terminal.shows(r"^\[all kinds\] 300 communicators  80 datatypes  2 groups$",
                   r"^300 live communicators", r"█ 300$",
                   r"^limit: 300 of 2,046 communicators on rank 1$",
                   r"^> +300 communicators .*\n +80 datatypes .*\n +2 groups ", " 1/3$")
    terminal.press("2")
    terminal.shows(r"^> +1 +300 communicators .*\n +0 +40 datatypes ")
    terminal.press("4")
    terminal.shows(r"^> +300 communicators +steady +running")
    terminal.press("n", "n")
    terminal.shows(r"\[80 datatypes\]", "^80 live datatypes", r"██ 80$", r"^> +80 +steady +running")
    terminal.press("1", "n")
    terminal.shows(r"\[2 groups\]", "^MPI_(Comm|Group)_", " 1/1$")
    terminal.press("N")
    terminal.shows(r"\[80 datatypes\]", r"^MPI_Type_contiguous\(")
    terminal.press("Escape")
    terminal.shows(r"\[all kinds\]", " 1/3$")
    terminal.press("5")
    terminal.shows(r"running +steady +300 communicators +handles")
    (box.dir / "stop").touch()
    assert run.wait(PATIENCE) == 0


def test_the_chart_shows_a_hoard_that_no_sample_caught(box, terminal):
    hoard = site("gather", 4000, 4000, growth=60.0, peak=4000, judged="hoard")
    document = node([hoard], misuse_count=0)
    document["series"][30]["high"] = 4000
    store(box.state, document)
    terminal.start()
    terminal.shows("█ +4,000$", r"^> +0 +hoarded .* gather \(halo.f90:9\)")


def test_figures_that_may_lack_a_node_say_so(box, terminal):
    sites = [site("cache", 700, partial=True), site("whole", 30)]
    document = node(sites, [{**finding("cleanup", 2), "partial": True}], partial=True)
    path = box.dir / "partial.json"
    path.write_text(json.dumps(document))
    status = box.typewatch("status", path).stdout
    assert re.search(r"^  at least 700 datatypes .*\n.*\n +30 datatypes", status, re.MULTILINE)
    assert "at least 2 MISUSE" in status and " handles    730 live" in status
    terminal.start(str(path))
    terminal.shows(r"^> at least 700 .* cache.*\n +30 ", "1/2 of at least 2$")


def test_the_rows_of_a_suite_say_which_test_they_are_of(box, terminal):
    box.watch(suites.ctest(box))
    terminal.start()
    terminal.shows(r"^> +0 communicators +multigrid +split_level", r"^hoarded in 'multigrid'$",
                   r"^ +808 datatypes +halo.* \+1 +make_halo", "freed only at exit$")
    terminal.resize(120, 30)
    terminal.shows(r" hoarded .* multigrid +split_level", r" too short .* hints +read_hints")
    terminal.press("Down", "Enter")
    assert "set_up" not in terminal.shows(r"^leaked in .*'halo <b>&\?\[2J'", "Esc back")
    terminal.press("2")
    terminal.shows("^  LAUNCH +RANK", r"^  halo_3d +0 +200 datatypes", r"^  halo_3d +1 +200 ")
    # A rank's sites are those of its own launch, though every launch has a rank of that number.
    terminal.press("s")
    rows = terminal.shows("sort: rank").split("LAUNCH ")[1].splitlines()[1:]
    terminal.press(*["Down"] * next(n for n, row in enumerate(rows) if "halo_3d" in row), "Enter")
    terminal.shows(r"\[2 Rank 0\]", r"^> +200 datatypes .* leak +808 +make_halo", " 1/1$")
    terminal.press("3")
    terminal.shows(r" clean_up +free_predefined", "^in 'clean_up'$")


def test_a_real_job_through_a_restart_and_a_stop_of_its_daemon(box, terminal):
    daemon = box.serve()
    job = box.puppet()
    terminal.start()
    job.tell("leak 50")
    line = marked_line("puppet.c", "LEAK")
    terminal.shows("^100 live", rf"^> +100 .* leak_one \(puppet.c:{line}\)")
    wait_for(lambda: list(box.state.glob("jobs/*/*.json")), "a checkpoint")
    daemon.kill()
    daemon.wait()
    job.tell("leak 25")
    # The job's ranks start another daemon.
    assert "no daemon" not in terminal.shows("^150 live", r"^typewatch .* running")
    # The time without one is a gap in the chart and in the site's trend.
    terminal.shows(r"^[▁-█]+ +█+ over ", r"^> +150 .*[▁-█] +█+  leak_one")
    pid = wait_for(box.daemon_pid, "the new daemon")
    os.kill(pid, signal.SIGSTOP)
    terminal.press("2")
    terminal.shows(r"\[2 Ranks\]")
    terminal.press("q")
    terminal.shows("ended with 0")
    os.kill(pid, signal.SIGCONT)
    assert job.finish()[1]["counts"]["live"] == 150


def test_a_job_that_was_lost_shows_nothing_as_going_on(box, terminal):
    daemon = box.serve("--alert", "live > 10")
    job = box.puppet()
    terminal.start()
    job.tell("leak 50")
    terminal.shows("^ALERT live > 10")
    wait_for(lambda: any("firing" in path.read_text() for path in box.state.glob("jobs/*/*.json")))
    daemon.send_signal(signal.SIGSTOP)
    job.process.kill()
    stored = json.loads(next(box.state.glob("jobs/*/*.json")).read_text())
    kill_and_wait([rank["pid"] for rank in stored["ranks"]])
    daemon.kill()
    daemon.wait()
    assert "ALERT" not in terminal.shows(r"\Atypewatch  \w+  lost ")
    for command in ("status", "report"):
        text = box.typewatch(command).stdout
        assert " lost after " in text and not re.search("firing|running", text)
