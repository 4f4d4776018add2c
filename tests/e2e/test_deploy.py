"""The operator's files pass their own tools' checks. test_operator.py puts them to work."""
import json
import re
import socket
import subprocess

from harness import MPICH, PATIENCE, ROOT, SHIM, TYPEWATCH, fetch, wait_for

DEPLOY = ROOT / "deploy"
UNIT = (DEPLOY / "systemd/typewatch.service").read_text()


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def setting(name):
    (value,) = re.findall(rf"^{name}=(.*)", UNIT, re.M)
    return value.split()


def test_the_rules_pass_their_tests_and_each_alert_has_one():
    output("promtool", "test", "rules", "rules-test.yml", cwd=DEPLOY / "prometheus")
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "prometheus/alert-rules.yml").read_text())
    tested = re.findall(r"- alertname: (\w+)", (DEPLOY / "prometheus/rules-test.yml").read_text())
    assert alerts and sorted(alerts) == sorted(tested)


def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "typewatch.service"
    unit.write_text(UNIT.replace("ExecStart=typewatch", f"ExecStart={TYPEWATCH}"))
    assert "typewatch" not in output("systemd-analyze", "verify", "--man=no", unit)
    output("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)


def system_calls(name):
    if not name.startswith("@"):
        return {name}
    listing = output("systemd-analyze", "syscall-filter", name)
    return set().union(*map(system_calls, re.findall(r"^ +([@\w-]+)$", listing, re.M)))


def test_the_daemon_at_work_stays_within_what_the_unit_allows(box):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(box.dir / "notify"))
        systemd.settimeout(PATIENCE)
        tracer = box.spawn(
            ["strace", "-f", "-o", "calls", TYPEWATCH, "serve", "--shared", "--announce", "targets",
             "--config", DEPLOY / "systemd/typewatch.ini", "--alert", "live > 1",
             "--exec", "touch told"], env={"NOTIFY_SOCKET": box.dir / "notify"})
        assert systemd.recv(100) == b"READY=1"
    (target,) = (box.dir / "targets").iterdir()
    (address,) = json.loads(target.read_text())[0]["targets"]
    box.execute(MPICH.launch(1, "env", f"LD_PRELOAD={SHIM}", box.build("lopsided.c"), 5))
    wait_for((box.dir / "told").exists, "the alert")
    assert "lopsided.c" in fetch(f"http://{address}/metrics")[2]
    box.typewatch("stop")
    assert tracer.wait(PATIENCE) == 0

    calls = (box.dir / "calls").read_text()
    allowed = set().union(*map(system_calls, setting("SystemCallFilter")))
    assert {"execve", "accept4"} <= set(re.findall(r"^\d+ +(\w+)\(", calls, re.M)) <= allowed
    assert set(re.findall(r"socket(?:pair)?\((AF_\w+)", calls)) <= set(
        setting("RestrictAddressFamilies"))
    assert not re.search(r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC", calls)
