"""`typewatch top` in a real terminal, which is tmux."""
import re
import shlex
import time

import pytest

from harness import PATIENCE

COLOUR = re.compile(r"\x1b\[(\d+;)*[34][0-7][;m]")


class Terminal:
    def __init__(self, box):
        self.box, self.started = box, False

    def tmux(self, *arguments):
        done = self.box.execute(["tmux", "-u", "-f", "/dev/null", "-S", self.box.dir / "tmux",
                                 *arguments], env={"LC_ALL": "C.UTF-8", "NO_COLOR": None})
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *arguments, **env):
        """Run top at 80x24. When it ends, the pane shows its status and the terminal's modes."""
        top = shlex.join(["env", *(f"{k}={v}" for k, v in env.items()), "typewatch", "top",
                          *arguments])
        script = f'trap : INT; {top}; echo "ended with $?"; stty -a; cat'
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)
        self.started = True

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", str(columns), "-y", str(lines))

    def shows(self, *patterns):
        """Wait until the screen matches every pattern, and return it."""
        deadline = time.monotonic() + PATIENCE
        while True:
            screen = self.tmux("capture-pane", "-p")
            if all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns):
                return screen
            assert time.monotonic() < deadline, f"no {patterns} in:\n{screen}"
            time.sleep(0.03)

    def has_colour(self):
        return bool(COLOUR.search(self.tmux("capture-pane", "-p", "-e")))


@pytest.fixture
def terminal(box):
    terminal = Terminal(box)
    yield terminal
    if terminal.started:
        terminal.tmux("kill-server")
