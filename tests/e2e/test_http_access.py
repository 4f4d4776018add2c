"""Who may ask over HTTP, as far as one user can show it: Host, the token, the login and TLS."""
import http.client
import json
import re
import socket
import ssl
import subprocess
import urllib.parse
from pathlib import Path

import pytest

from harness import PATIENCE, fetch

TOKEN = "s3cret+token/with=signs&more"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
STRANGE = {"Host": "rebound.example"}


def token_file(box, text=TOKEN + "\n"):
    path = box.dir / "token"
    path.write_bytes(text.encode())
    path.chmod(0o600)
    return path


def port_of(box):
    return urllib.parse.urlsplit(box.url()).port


def ask(connection, method="GET", path="/api/v1/status", body=None, headers=None):
    connection.request(method, path, body, headers or {})
    reply = connection.getresponse()
    return reply.status, reply.headers, reply.read().decode()


def over_tcp(box):
    return http.client.HTTPConnection("127.0.0.1", port_of(box), timeout=PATIENCE)


def over_socket(box):
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(f"{box.socket}.api")
    return connection


def log_in(connection, token, headers=None):
    return ask(connection, "POST", "/", urllib.parse.urlencode({"token": token}), headers)


def test_only_loopback_names_and_allowed_ones_are_known_hosts(box):
    box.serve("--allow-host", "Gateway.example")
    known = ["localhost", "LOCALHOST.:9999", "127.0.0.1:1", "[::1]:80", "gateway.example:443"]
    unknown = ["rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example", "",
               "0.0.0.0", "sub.gateway.example", "[::2]", "\xff\x1b"]
    for connection in (over_tcp(box), over_socket(box)):
        for host in known:
            assert ask(connection, headers={"Host": host})[0] == 200, host
        for host in unknown:
            status, _, text = ask(connection, headers={"Host": host})
            assert status == 403 and "--allow-host" in json.loads(text)["error"], host


def test_the_token_opens_any_host_and_a_wrong_one_is_an_error(box):
    daemon = box.serve("--token-file", token_file(box, f"\ufeff {TOKEN}\r\n"))
    url = box.url() + "metrics"
    assert fetch(url)[0] == 200
    assert fetch(url, STRANGE)[0] == 403
    assert fetch(url, {**STRANGE, **BEARER})[0] == 200
    assert fetch(url, {"Authorization": "token meant-for-a-proxy"})[0] == 200
    for wrong in (TOKEN[:-1], TOKEN + "x", TOKEN * 2, TOKEN.upper()):
        status, headers, text = fetch(url, {"Authorization": f"Bearer {wrong}"})
        assert (status, headers["WWW-Authenticate"]) == (401, 'Bearer realm="typewatch"')
        assert "wrong token" in json.loads(text)["error"]
    process = Path(f"/proc/{daemon.pid}")
    for text in (box.daemon_log(), box.url(), (process / "cmdline").read_text()):
        assert TOKEN[:-1] not in text


def test_a_non_loopback_address_needs_a_token_to_listen_and_to_ask(box):
    refused = box.typewatch("serve", "--listen", "0.0.0.0:0")
    assert refused.returncode != 0 and "--token-file" in refused.stderr
    box.serve("--listen", "0.0.0.0:0", "--token-file", token_file(box))
    own = subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout.split()
    own = [address for address in own if "." in address]
    if not own:
        pytest.skip("not run: this machine has no address but loopback")
    afar = http.client.HTTPConnection(own[0], port_of(box), timeout=PATIENCE)
    for path in ("/", "/metrics", "/healthz", "/api/v1/jobs"):
        assert ask(afar, path=path, headers={"Host": "localhost"})[0] == 401
        assert ask(afar, path=path, headers=BEARER)[0] == 200
    assert ask(over_tcp(box))[0] == 200


def test_a_browser_trades_the_token_for_a_cookie(box):
    box.serve("--token-file", token_file(box))
    browser = over_tcp(box)
    status, _, page = ask(browser, path="/", headers={**STRANGE, "Accept": "text/html"})
    assert status == 403 and "<form method=post>" in page
    status, headers, page = log_in(browser, "guess", STRANGE)
    assert status == 401 and "Set-Cookie" not in headers and "not this daemon's token" in page

    status, headers, _ = log_in(browser, TOKEN, STRANGE)
    cookie, *attributes = headers["Set-Cookie"].split("; ")
    assert (status, headers["Location"]) == (303, "./")
    assert attributes == ["HttpOnly", "SameSite=Strict"]  # no Path, so it follows a prefix
    assert re.fullmatch(r"typewatch-\w{12}=[0-9a-f]{48}", cookie)
    assert ask(browser, headers={**STRANGE, "Cookie": f"other=1; {cookie}"})[0] == 200
    assert ask(browser, headers={**STRANGE, "Cookie": cookie[:-1]})[0] == 403
    assert "Secure" in log_in(browser, TOKEN, {"X-Forwarded-Proto": "https"})[1]["Set-Cookie"]


def test_a_browser_is_sent_on_to_the_one_address_whose_directory_is_the_prefix(box):
    box.serve("--token-file", token_file(box))
    for page, location in [("/", None), ("/p/", "login"), ("/p/1?a=/b", "1/login"),
                           ("/p/n1:1", "./n1:1/login"), ("/" + "x" * 600, None), ("", None)]:
        status, headers, _ = log_in(over_tcp(box), TOKEN, {
            "Accept": "text/html", "Via": "1.1 portal", "Referer": f"https://portal.example{page}"})
        assert (status, headers["Location"]) == (307 if location else 400, location)
        assert "Set-Cookie" not in headers


def test_without_a_token_nothing_logs_in(box):
    box.serve()
    assert log_in(over_tcp(box), "")[0] == 405
    assert fetch(box.url() + "metrics", {**STRANGE, "Authorization": "Bearer  ",
                                         "Cookie": "="})[0] == 403


@pytest.mark.parametrize("text", ["", "\n", "two words", "two\nlines", "nul\0", "é", "x" * 513])
def test_a_bad_token_file_is_refused_by_name(box, text):
    done = box.typewatch("serve", "--token-file", token_file(box, text))
    assert done.returncode != 0 and f"{box.dir}/token must hold one word" in done.stderr


def test_a_weak_token_is_pointed_out(box):
    token_file(box, "hunter2").chmod(0o644)
    box.serve("--token-file", box.dir / "token")
    assert "readable by all users" in box.daemon_log() and "guess" in box.daemon_log()
    assert "hunter2" not in box.daemon_log()


def test_tls(box):
    cert, key = box.dir / "cert.pem", box.dir / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", key, "-out", cert,
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
                   check=True, capture_output=True)
    swapped = box.typewatch("serve", "--tls-cert", key, "--tls-key", cert)
    assert swapped.returncode != 0 and f"{key} must be a PEM certificate" in swapped.stderr

    box.serve("--tls-cert", cert, "--tls-key", key, "--token-file", token_file(box))
    assert box.url().startswith("https://127.0.0.1:")
    secure = http.client.HTTPSConnection("127.0.0.1", port_of(box), timeout=PATIENCE,
                                         context=ssl.create_default_context(cafile=cert))
    assert ask(secure)[0] == 200
    assert log_in(secure, TOKEN)[1]["Set-Cookie"].endswith("; Secure")
    with pytest.raises((ConnectionError, http.client.BadStatusLine)):
        ask(over_tcp(box))


def test_a_taken_port_is_named_with_its_remedy(box):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = "127.0.0.1:%d" % taken.getsockname()[1]
        done = box.typewatch("serve", "--listen", address)
    assert done.returncode != 0 and done.stderr.count("\n") == 1
    assert address in done.stderr and "--listen" in done.stderr


def test_nothing_is_changed_over_tcp_or_from_a_web_page(box):
    daemon = box.serve("--token-file", token_file(box))
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        status, headers, _ = ask(over_tcp(box), method, "/control/stop", headers=BEARER)
        assert (status, headers["Allow"]) == (405, "GET, HEAD")
    page = {"Origin": "https://page.example"}
    assert ask(over_socket(box), "POST", "/control/stop", headers=page)[0] == 405
    assert ask(over_tcp(box), path="/control/stop")[0] in (404, 405)
    assert box.url() and daemon.poll() is None


def test_every_reply_carries_the_security_headers(box):
    box.serve()
    connection = over_tcp(box)
    for path in ("/", "/metrics", "/api/v1/jobs", "/no/such/<page>", "/../../etc/passwd"):
        status, headers, _ = ask(connection, path=path, headers={"Origin": "https://page.example"})
        assert status == (200 if path in ("/", "/metrics", "/api/v1/jobs") else 404)
        assert headers["X-Content-Type-Options"] == "nosniff"
        (policy,) = headers.get_all("Content-Security-Policy")
        assert policy.startswith("default-src 'none'")
        assert "Access-Control-Allow-Origin" not in headers
    status, headers, text = ask(connection, "HEAD", "/healthz")
    assert (status, text) == (200, "") and int(headers["Content-Length"]) > 0


def test_oversized_requests_are_refused(box):
    box.serve()
    assert ask(over_tcp(box), headers={"X-Filler": "x" * 40000})[0] == 431
    status, _, text = ask(over_socket(box), "POST", "/", headers={"Content-Length": str(10**9)})
    assert status == 413 and "262144 bytes" in text
