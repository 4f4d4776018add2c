"""The rig as an operator sets it up from deploy/: shared daemons, the prolog, and monitoring.

The shipped files are used with only their paths, addresses and intervals changed.
"""
import json
import re
import shlex

import chat
from cluster import SHARE, start_slurm
from harness import wait_for
from rig import COMPUTE_NODES

TOKEN = "a-token-for-the-rig-alone"
TARGETS = "/mnt/targets"
SHARED_SOCKET = "/run/typewatch/socket"
RECEIVER = """import http.server
class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.rfile.read(int(self.headers["Content-Length"])).decode().strip(), flush=True)
        self.send_response(200)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", 9999), Receiver).serve_forever()
"""


def install(rig, shipped, *edits):
    """Copy a shipped file to /mnt/etc, with each (old, new) replaced."""
    text = rig.path(f"{SHARE}/{shipped}").read_text()
    for old, new in edits:
        assert old in text, f"{shipped} has no {old}"
        text = text.replace(old, new)
    rig.write(f"/mnt/etc/{shipped}", text)
    return f"/mnt/etc/{shipped}"


def start_shared_daemon(rig, node):
    """Does what the unit asks of systemd, but for the hardening."""
    unit = rig.path(f"{SHARE}/systemd/typewatch.service").read_text()
    (command,) = re.findall(r"^ExecStart=(.*)", unit, re.M)
    rig.output(node, "install -d -o typewatch -m 755 /run/typewatch", user="root")
    rig.service(node, command.replace("/etc/typewatch/", "/mnt/etc/systemd/"), user="typewatch",
                umask=0o077)
    wait_for(lambda: rig.execute(node, "typewatch url",
                                 env={"TYPEWATCH_SOCKET": SHARED_SOCKET}).returncode == 0,
             f"the shared daemon on {node}")


def start_nodes(rig):
    rig.write("/mnt/etc/token", TOKEN)
    rig.output("login", f"mkdir -m 1777 {TARGETS}", user="root")
    install(rig, "systemd/typewatch.ini", ("/var/lib/typewatch", "/tmp/shared-state"),
            ("listen = 127.0.0.1", "listen = 0.0.0.0"),
            ("#token_file = /etc/typewatch", "token_file = /mnt/etc"),
            ("#announce = /shared/prometheus/typewatch", f"announce = {TARGETS}"))
    for node in COMPUTE_NODES:
        start_shared_daemon(rig, node)
    start_slurm(rig, f"TaskProlog={SHARE}/slurm/task-prolog")


def shared_daemon_pid(rig, node):
    (pid,) = [pid for pid, line in rig.pids(node, "typewatch").items() if " serve " in line]
    return pid


class Monitoring:
    """Prometheus, Alertmanager and a webhook receiver, on the login node."""

    def __init__(self, rig):
        self.rig = rig
        for rules in ("recording", "alert"):
            install(rig, f"prometheus/{rules}-rules.yml")
        prometheus = install(rig, "prometheus/prometheus.yml", ("30s", "1s"),
                             ("/shared/prometheus/typewatch", TARGETS),
                             ("/etc/prometheus/typewatch.token", "/mnt/etc/token"))
        alertmanager = install(rig, "prometheus/alertmanager.yml", ("30s", "1s"),
                               ("https://chat.example.org", "http://127.0.0.1:9999"),
                               ("https://pager.example.org", "http://127.0.0.1:9999"))
        rig.service("login", f"python3 -c {shlex.quote(RECEIVER)}")
        rig.service("login", f"prometheus-alertmanager --config.file={alertmanager} "
                    "--storage.path=/tmp/alerts --web.listen-address=127.0.0.1:9093 "
                    "--cluster.listen-address=")
        rig.service("login", f"prometheus --config.file={prometheus} --storage.tsdb.path=/tmp/tsdb "
                    "--web.listen-address=127.0.0.1:9090")

    def ask(self, route, **parameters):
        """The `data` of a reply from Prometheus's API, which must accept the request."""
        words = " ".join(f"--data-urlencode {shlex.quote(f'{name}={value}')}"
                         for name, value in parameters.items())
        reply = json.loads(self.rig.output(
            "login", f"curl -sS --retry 9 --retry-connrefused -G {words} "
                     f"http://127.0.0.1:9090/api/v1/{route}"))
        assert reply["status"] == "success", reply
        return reply["data"]

    def values(self, query, **parameters):
        return [float(row["value"][1])
                for row in self.ask("query", query=query, **parameters)["result"]]

    def posts(self):
        lines = self.rig.path("/mnt/log/login-python3").read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]

    def pages(self):
        """Every alert that Alertmanager has posted to the pager."""
        return [alert for post in self.posts() for alert in post.get("alerts", [])]

    def messages(self, words=""):
        """What the chat shows that has these words: an alert's name, and a line about it."""
        shown = [chat.slack(post).shown for post in self.posts() if "alerts" not in post]
        return [text for text in shown if words in text]
