"""Stand-ins for chat services: what each accepts, shows and takes for a mention, by its manual."""
import html
import json
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from markdown_it import MarkdownIt

EMOJI = r":[a-z0-9_+-]+:"


@dataclass
class Message:
    shown: str
    mentions: list


class Refusal(Exception):
    """Status 400."""


def message(shown, mentions):
    """Nobody sees a space of no width."""
    return Message(shown.replace("\u200b", "").strip(), mentions)


def slack_text(body):
    parts = [body.get("text"), *(attachment.get(key) for attachment in body.get("attachments", [])
                                 for key in ("title", "text"))]
    if not any(parts):
        raise Refusal("no_text")
    return "\n".join(filter(None, parts))


def slack(body):
    text = slack_text(body)
    fallbacks = "".join(part.get("fallback", "") for part in body.get("attachments", []))
    mentions = re.findall(r"<[!@].*?>", text + fallbacks)
    pieces = re.split(r"`([^`\n]+)`", re.sub(r"<.*?>", "LINK", text))
    pieces[::2] = [re.sub(rf"(?<![^\W_])([*_~])\S.*?\1(?![^\W_])|{EMOJI}", "MARKUP", piece)
                   for piece in pieces[::2]]
    return message(re.sub("&(amp|lt|gt);", lambda found: html.unescape(found[0]), "".join(pieces)),
                   mentions)


def markdown(text, without=()):
    """What is shown, and the part of it that is not code."""
    parser = MarkdownIt().enable("strikethrough").disable(list(without))
    shown = prose = ""
    for token in parser.parseInline(text)[0].children:
        piece = {"text": re.sub(EMOJI, "EMOJI", token.content), "code_inline": token.content,
                 "softbreak": "\n"}.get(token.type, "MARKUP")
        shown += piece
        prose += piece if token.type == "text" else " "
    return shown, prose


def mattermost(body):
    shown, prose = markdown(re.sub(r"<!(channel|here|all)>", r"@\1", slack_text(body)))
    return message(shown, re.findall(r"@\w+", prose))


def discord(body):
    content = body.get("content")
    if not content or len(content) > 2000:
        raise Refusal("content must have 1 to 2000 characters")
    is_muted = body.get("allowed_mentions") == {"parse": []}
    return message(markdown(content, without=["entity", "html_inline"])[0],
                   [] if is_muted else re.findall(r"@everyone|@here|<@&?\d+>", content))


def teams(body):
    """A workflow accepts anything, and then shows nothing but an Adaptive Card."""
    match body:
        case {"type": "message", "attachments": [{
                "contentType": "application/vnd.microsoft.card.adaptive",
                "content": {"type": "AdaptiveCard", "version": "1.2" | "1.3" | "1.4",
                            "body": blocks} as card}]}:
            shown = [markdown(block["text"])[0] if block["type"] == "TextBlock"
                     else "".join(run["text"] for run in block["inlines"]) for block in blocks]
            return message("\n".join(shown), card.get("msteams", {}).get("entities", []))
    return None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.times.append(time.monotonic())
        status, headers = server.refusals.pop(0) if server.refusals else (200, {})
        try:
            if self.headers.get_content_type() != "application/json":
                raise Refusal("not JSON")
            if status == 200 and (shown := server.service(body)):
                server.bodies.append(body)
                server.messages.append(shown)
        except Refusal:
            status = 400
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"ok" if status == 200 else b"refused")


@contextmanager
def serving(service):
    """It first gives each (status, headers) in `refusals`. `times` has those of all posts."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.service, server.url = service, f"http://127.0.0.1:{server.server_port}"
        server.refusals, server.times, server.bodies, server.messages = [], [], [], []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
