"""Alerts reach chat services as they were written, and wait when a service asks for that."""
import json
import re
import signal
import socket

import pytest

import chat
import wire
from harness import MPICH, PATIENCE, ROOT, wait_for

SERVICES = {"Slack": chat.slack, "Mattermost": chat.mattermost, "Discord": chat.discord,
            "Teams": chat.teams}
NAMES = ["<!channel> <@U024> <@123> @channel @all @here @everyone @ada", "Halo<double, 3>",
         "__main__ _private_ a*b*c **d** ~~e~~ ~f~ g\\*h", "swap<char*, int*>(T&, U&&) &lt; &#64;x",
         "mesh::link::free :100: [text](example.org) <mailto:a|text>",
         "`@all *a* ``b`` caf\u00e9_\u00e9_"]


@pytest.fixture
def slack():
    with chat.serving(chat.slack) as server:
        yield server


def as_shown(line):
    return chat.Message(line.replace("`", "'"), [])


def start_job(box, job, name="by-hand"):
    return wire.Rank(box.socket).say(wire.hello(job, command=[name]), wire.leak(1, name))


@pytest.mark.parametrize("service", SERVICES)
def test_the_manuals_recipe_works(box, service):
    page = (ROOT / "docs/alerts.md").read_text()
    (recipe,) = re.findall(rf"^#### {service}\n(.*?)^#", page, re.S | re.M)
    name = "<!channel> @everyone Halo<double, 3> __main__ \"$(x)\" http://a.b/_c_"
    with chat.serving(SERVICES[service]) as server:
        recipe = re.sub(r"https://[^/]+", server.url, recipe)
        recipe = recipe.replace("/usr/share/typewatch", str(ROOT / "deploy"))
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", recipe, re.S))
        home = {"HOME": box.dir, "XDG_CONFIG_HOME": None, "no_proxy": "127.0.0.1"}
        (box.dir / ".config/typewatch").mkdir(parents=True)
        (box.dir / ".config/typewatch/typewatch.ini").write_text(blocks["ini"])
        assert box.execute(["sh", "-ec", blocks.get("sh", "")], env=home).returncode == 0
        done, _ = box.watch(MPICH.launch(1, box.build("lopsided.c"), 5),
                            ["--name", name, "--alert", "live > 0"], env=home)
    lines = re.findall(r"^typewatch: ((?:ALERT|RESOLVED) .*)", done.stderr, re.M)
    assert len(lines) == 2 and name in lines[0], done.stderr
    assert server.messages == [as_shown(line) for line in lines], done.stderr


def test_names_stay_text_in_every_service_and_unchanged_elsewhere(box, slack):
    box.serve("--alert", "live > 0", "--webhook", slack.url)
    ranks = [start_job(box, f"job{n}", name) for n, name in enumerate(NAMES)]
    wait_for(lambda: len(slack.bodies) == len(ranks), "the alerts")
    alerts = {alert["job_id"]: alert for alert in box.api("alerts")["alerts"]}
    for body in slack.bodies:
        alert = alerts[body["job_id"]]
        assert NAMES[int(body["job_id"][3:])] in alert["text"] == body["plain_text"]
        assert all(body[field] == alert[field] for field in ("rule", "summary", "job_name"))
        for service in (chat.slack, chat.mattermost, chat.discord):
            assert service(body) == as_shown(alert["text"])
        # Each name does need its escapes.
        assert [chat.slack(alert), chat.mattermost(alert)] != [as_shown(alert["text"])] * 2


def test_alertmanager_sends_what_chat_accepts_and_names_stay_text(box, slack):
    shipped = (ROOT / "deploy/prometheus/alertmanager.yml").read_text()
    (box.dir / "am.yml").write_text(
        re.sub(r"https://[^/]+", slack.url, shipped).replace("group_wait: 30s", "group_wait: 1s"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    manager = box.spawn(["prometheus-alertmanager", "--config.file=am.yml", "--storage.path=am",
                         f"--web.listen-address={address}", "--cluster.listen-address="])
    assert any("Listening on" in line for line in manager.stderr)
    alerts = [{"labels": {"alertname": "TypewatchJobLeaks", "job_id": str(n), "user": name},
               "annotations": {"summary": f"Job of {name} leaks", "description": f"At\n{name}."}}
              for n, name in enumerate(NAMES)]
    alerts += [{"labels": {"alertname": "TypewatchDaemonDown", "node": f"n{n}"},
                "annotations": {"summary": "One is down", "description": "Check it."}}
               for n in range(12)]
    posted = box.execute(["curl", "-fsS", "--noproxy", "*", "--json", json.dumps(alerts),
                          f"http://{address}/api/v2/alerts"])
    assert posted.returncode == 0, posted.stderr
    wait_for(lambda: len(slack.bodies) == len(NAMES) + 1, "the messages")
    wanted = [as_shown(f"TypewatchJobLeaks\nJob of {name} leaks. At {name}.") for name in NAMES]
    wanted += [as_shown("TypewatchDaemonDown\n" + "One is down. Check it.\n" * 10 + "12 in all.")]
    for service in (chat.slack, chat.mattermost):
        assert sorted(map(service, slack.bodies), key=repr) == sorted(wanted, key=repr)


def test_pauses_keep_the_order_and_an_idle_daemon_but_hold_up_no_command(box, slack):
    """There are more of them than a failure gets attempts."""
    pauses = [2, 1, 1, 1]
    slack.refusals += [(429, {"Retry-After": seconds}) for seconds in pauses]
    (box.dir / "t.ini").write_text(
        f"idle_seconds = 1\n[serve]\nwebhook = {slack.url}\nexec = cat >> {box.dir}/heard\n")
    box.watch(MPICH.launch(1, box.build("lopsided.c"), 5), ["--alert", "live > 0"],
              env={"TYPEWATCH_CONFIG": box.dir / "t.ini"})
    heard = box.dir / "heard"
    wait_for(lambda: heard.exists() and heard.read_text().count("\n") == 2, "the command")
    assert slack.bodies == []
    wait_for(lambda: not box.daemon_pid(), "the daemon to leave")
    assert [body["state"] for body in slack.bodies] == ["firing", "resolved"]
    assert all(after - before >= pause
               for pause, before, after in zip(pauses, slack.times, slack.times[1:]))


def test_run_waits_for_a_pause_that_outlasts_its_job(box, slack):
    slack.refusals += [(429, {"Retry-After": 11})]
    done, _ = box.watch(MPICH.launch(1, box.build("lopsided.c"), 5),
                        ["--alert", "live > 0", "--webhook", slack.url])
    assert [body["state"] for body in slack.bodies] == ["firing", "resolved"], done.stderr


def test_each_form_of_pause_is_read_and_a_reload_ends_it(box, slack):
    """Alerts for a replaced receiver get one attempt each, so none of these pauses is kept."""
    cases = [(503, {"retry-after": "Sun, 06 Nov 1994 08:50:30 GMT",
                    "date": "Sun, 06 Nov 1994 08:49:00 GMT"}, "90"),
             (429, {"Retry-After": "Sun, 06 Nov 1994 08:50:30 GMT"}, "1"),
             (429, {"Retry-After": "9" * 400}, "300"), (503, {"Retry-After": " 29.9 "}, "30"),
             (429, {"Retry-After": "0"}, "1"), (500, {"Retry-After": "30"}, None),
             *((429, {"Retry-After": junk}, None) for junk in ("-5", "soon", "nan", "0x10", ""))]
    slack.refusals += [case[:2] for case in cases]
    config = box.dir / "t.ini"
    config.write_text(f"webhook = {slack.url}/old\n")
    daemon = box.serve("--config", config, "--alert", "live > 0")
    ranks = [start_job(box, f"job{n}") for n in range(len(cases))]
    wait_for(lambda: box.daemon_log().count("ALERT") == len(ranks) and slack.times, "the alerts")
    config.write_text(f"webhook = {slack.url}/new\n")
    daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: box.daemon_log().count("and it has been replaced") == len(cases), "the reload")
    assert re.findall(r"alerts for the webhook wait (\d+) s", box.daemon_log()) == [
        seconds for _, _, seconds in cases if seconds]
    ranks.pop().close()
    wait_for(lambda: slack.bodies, "the new receiver")


def test_a_daemon_that_stops_in_a_pause_names_each_alert_that_is_lost(box, slack):
    slack.refusals += [(429, {"Retry-After": 200})]
    daemon = box.serve("--alert", "live > 0", "--webhook", slack.url)
    with start_job(box, "one"), start_job(box, "two"):
        wait_for(lambda: box.daemon_log().count("ALERT") == 2 and slack.times, "the alerts")
        assert box.typewatch("stop").returncode == daemon.wait(PATIENCE) == 0
    lost = re.findall(r"failed for the firing alert 'live > 0' of job (\w+): (.*)",
                      box.daemon_log())
    assert sorted(job for job, _ in lost) == ["one", "two"] and len(slack.times) == 1
    assert lost[0][1].endswith("status 429 and Retry-After: 200, and there was no time left")
