"""Alerts from real jobs to real receivers, and the settings that govern them."""
import json
import os
import signal
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import MPICH, TYPEWATCH, fetch, is_alive, marked_line, wait_for


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.append((self.path, self.headers["Content-Type"], alert))
        self.server.open.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hook)
    server.posts, server.statuses, server.open = [], [], threading.Event()
    server.open.set()
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.alerts = lambda path: [alert for to, _, alert in server.posts if to == path]
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.open.set()
    server.shutdown()
    server.server_close()


def states(alerts):
    return [alert["state"] for alert in alerts]


def metric(box, series):
    lines = fetch(f"{box.url()}metrics")[2].splitlines()
    return next((float(line.split()[-1]) for line in lines if line.startswith(series)), None)


def deliveries(box, receiver, result):
    return metric(box, f'typewatch_notifications_total{{receiver="{receiver}",result="{result}"}}')


def test_a_leak_is_told_once_and_healthy_jobs_never(box, hook):
    program, stop = box.build("curves.c"), box.dir / "stop"
    box.serve("--webhook", f"{hook.url}/daemon")
    jobs = {}
    for shape in ("sawtooth", "plateau", "leak"):
        jobs[shape] = box.spawn(
            [TYPEWATCH, "run", "--name", shape, "--webhook", f"{hook.url}/run", "--exec",
             "cat >> heard.jsonl", "--", *MPICH.launch(2, program, shape, stop)],
            env={"TYPEWATCH_JOB": shape})
        box.wait_for_job(lambda job: job["rank_count"] == 2, shape)
    wait_for(lambda: hook.alerts("/run"), "the alert")
    assert states(box.api("alerts")["alerts"]) == ["firing"]
    assert metric(box, 'typewatch_alert_firing{job_id="leak",rule="leak"}') == 1
    assert box.typewatch("check", "leak").returncode == 2
    box.wait_for_job(lambda job: all(rank["growing"] for rank in job["ranks"]), "leak")
    assert {job["id"]: job["verdict"] == "growing" for job in box.api("jobs")["jobs"]} == {
        "leak": True, "sawtooth": False, "plateau": False}
    stop.touch()
    said = {shape: job.communicate(timeout=60)[1] for shape, job in jobs.items()}

    wait_for(lambda: len(hook.alerts("/daemon")) == 2, "the daemon's resolution")
    heard = [json.loads(line) for line in (box.dir / "heard.jsonl").read_text().splitlines()]
    place = f"main (curves.c:{marked_line('curves.c', 'MADE')})"
    for alerts in (heard, hook.alerts("/run"), hook.alerts("/daemon")):
        assert states(alerts) == ["firing", "resolved"]
        assert all(alert["job_id"] == "leak" and place in alert["text"] for alert in alerts)
        assert alerts[0]["live"] > 1000 and alerts[0]["rss_bytes"] > 0 and alerts[0]["rank_ranges"]
        assert alerts[1]["resolution"] == "the job ended"
    assert {kind for _, kind, _ in hook.posts} == {"application/json"}
    assert said["leak"].count("ALERT leak") == said["leak"].count("RESOLVED leak") == 1
    assert "ALERT" not in said["sawtooth"] + said["plateau"]
    # The plateau is stopped so early that its rise fills over a third of its life.
    assert [box.api(f"jobs/{shape}")["verdict"] == "growing" for shape in ("leak", "sawtooth")] == \
        [True, False]
    assert box.api("jobs/leak")["growth_per_minute"] == pytest.approx(12000, rel=0.3)


def test_a_command_gets_the_alert_only_as_data(box):
    name = "$(touch pwned); 'x\" `touch pwned`"
    job = box.puppet(1, ["--name", name, "--alert", "LIVE>1k", "--exec",
                         'echo noise; env > "$TYPEWATCH_ALERT_STATE.env"'])
    job.tell("leak 1001")
    done, document = job.finish()
    variables = dict(line.split("=", 1) for line in (box.dir / "firing.env").open() if "=" in line)
    assert variables["TYPEWATCH_ALERT_JOB_NAME"] == name + "\n"
    assert variables["TYPEWATCH_ALERT_VALUE"] == "1001\n"
    assert variables["TYPEWATCH_ALERT_LINE"] == f"{marked_line('puppet.c', '/* LEAK')}\n"
    assert "libtypewatch" not in variables.get("LD_PRELOAD", "")
    assert (box.dir / "resolved.env").exists() and not (box.dir / "pwned").exists()
    assert "noise" in done.stderr and "noise" not in done.stdout
    assert document["alert_count"] == 1


def test_stuck_receivers_stall_nothing(box, hook):
    hook.open.clear()
    daemon = box.serve("--alert", "live > 0", "--webhook", hook.url, "--exec",
                       "echo $$ > pid.new; mv pid.new pid; exec sleep 600")
    job = box.puppet(1)
    job.tell("leak 1")
    wait_for(lambda: hook.posts and (box.dir / "pid").exists(), "both receivers to be called")
    job.tell("leak 99")
    box.wait_for_job(lambda document: document["counts"]["live"] == 100)
    assert job.finish()[0].returncode == 0
    assert deliveries(box, "webhook", "sent") == deliveries(box, "exec", "sent") == 0
    hook.open.set()
    wait_for(lambda: deliveries(box, "webhook", "sent") == 2, "the late deliveries")
    daemon.terminate()
    assert daemon.wait(60) == 0
    wait_for(lambda: not is_alive(int((box.dir / "pid").read_text())), "the command to be ended")


def test_failures_are_retried_logged_and_counted(box, hook):
    hook.statuses += [503, 200, 404]
    box.serve("--alert", "live > 0", "--webhook", f"{hook.url}/secret", "--exec", "exit 9")
    job = box.puppet(1)
    job.tell("leak 1")
    job.finish()
    wait_for(lambda: deliveries(box, "webhook", "failed") == 1, "the webhook to be given up")
    assert states(hook.alerts("/secret")) == ["firing", "firing", "resolved"]
    assert (deliveries(box, "webhook", "sent"), deliveries(box, "exec", "failed")) == (1, 2)
    log = box.daemon_log()
    assert "status 404" in log and "status 9" in log and "secret" not in log


def test_a_dead_receiver_does_not_fail_or_hold_the_job(box):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        job = box.puppet(1, ["--alert", "live > 0", "--webhook",
                             f"http://127.0.0.1:{deaf.getsockname()[1]}/"])
        job.tell("leak 1")
        done, _ = job.finish()
    assert done.returncode == 0
    assert "the webhook failed for the firing alert 'live > 0'" in done.stderr


def test_sighup_reloads_and_a_bad_file_keeps_the_old_rules(box):
    config = box.dir / "typewatch.ini"
    config.write_bytes(b"\xef\xbb\xbf[Alerts]\r\nAlert = live > 1,000 ; many\r\n")
    daemon = box.serve("--config", config)
    job = box.puppet(1)

    def reload(text, logged):
        config.write_text(text)
        daemon.send_signal(signal.SIGHUP)
        wait_for(lambda: logged in box.daemon_log(), "the reload")

    def alerts():
        return [(alert["rule"], alert["state"]) for alert in box.api("alerts")["alerts"]]

    reload("alert = peak > 1\nalert = lve > 5\n", "typewatch.ini:2")
    job.tell("leak 1001")
    assert wait_for(alerts) == [("live > 1,000", "firing")]
    reload("alert = site live > 5\n", "reloaded")
    wait_for(lambda: alerts() == [("live > 1,000", "resolved"), ("site live > 5", "firing")])
    assert metric(box, "typewatch_reload_failures_total") == 1


def test_a_restarted_daemon_does_not_alert_again(box):
    job = box.puppet(1, ["--alert", "live > 5"])
    job.tell("leak 6")
    wait_for(lambda: any('"firing"' in path.read_text()
                         for path in box.state.glob("jobs/*/*.json")))
    first = box.daemon_pid()
    os.kill(first, signal.SIGKILL)
    job.tell("leak 1")
    wait_for(lambda: box.daemon_pid() not in (None, first) and box.url(), "another daemon")
    box.wait_for_job(lambda document: document["counts"]["live"] == 7)
    done, document = job.finish()
    assert done.stderr.count("ALERT live") == done.stderr.count("RESOLVED live") == 1, done.stderr
    assert [alert["resolution"] for alert in document["alerts"]] == ["the job ended"]


def test_a_jobs_rule_holds_for_that_job_alone(box):
    box.serve()
    jobs = [box.puppet(1), box.puppet(1, ["--alert", "live > 0"])]
    for job in jobs:
        job.tell("leak 5")
    assert [job.finish()[1]["alert_count"] for job in jobs] == [0, 1]


@pytest.mark.parametrize("flags, status", [
    (["--fail-if", "live > 6"], 0),
    (["--fail-if", "live > 5"], 3),
    (["--fail-if", "rank live > 3", "--fail-if", "findings > 0", "--fail-if", "leak"], 0),
    (["--fail-if", "site peak >= 3"], 3),
    (["--alert", "live > 0", "--fail-if", "alerts > 0"], 3),
])
def test_fail_if(box, flags, status):
    job = box.puppet(2, flags)
    job.tell("leak 3")
    done, _ = job.finish()
    assert done.returncode == status, done.stderr
    assert "leak_one (puppet.c" in done.stderr


def test_ignored_sites_are_listed_but_not_judged(box):
    job = box.puppet(2, ["--ignore", "leak_*", "--alert", "peak > 1", "--fail-if", "live > 0"])
    job.tell("leak 50")
    job.tell("churn 5")
    done, document = job.finish()
    assert (done.returncode, document["verdict"], document["alerts"]) == (0, "clean", [])
    assert [(site["counts"]["live"], site["ignored"]) for site in document["sites"]] == [
        (100, True), (0, False)]


@pytest.mark.parametrize("flags, config, words", [
    (["--alert", "growth > 100"], "", "--alert: rule 'growth > 100', column 10"),
    (["--fail-if", "live > 1 for 5m"], "", "judged once"),
    (["--webhook", "example.org"], "", "https://"),
    ([], "# mine\nalert = live > 10.000\n", "t.ini:2"),
])
def test_bad_settings_are_refused_before_the_job_starts(box, flags, config, words):
    (box.dir / "t.ini").write_text(config)
    done = box.typewatch("run", *flags, "touch", "started", env={"TYPEWATCH_CONFIG": "t.ini"})
    assert done.returncode == 2 and words in done.stderr and "for example" in done.stderr
    assert not (box.dir / "started").exists()
