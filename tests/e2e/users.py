"""Other users of the node, as bare numeric ids. Only root can play them."""
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, MPICH, SHIM, TYPEWATCH, Puppet, fetch, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="not run: playing other users needs root")


class User:
    """Has a home of their own in the sandbox, and a copy of the program that they may run."""

    def __init__(self, box, uid):
        self.box, self.uid = box, uid
        self.home = box.dir / f"home-{uid}"
        self.home.mkdir(mode=0o755)
        os.chown(self.home, uid, uid)
        self.socket, self.state = self.home / "socket", self.home / "state"
        self.program, self.shim = (self._publish(file) for file in (TYPEWATCH, SHIM))

    def _publish(self, file):
        copy = self.box.dir / "public" / file.relative_to(BUILD)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        for path in (copy, *copy.parents):
            if path.is_relative_to(self.box.dir):
                path.chmod(0o755)
        return copy

    def options(self, env=None):
        own = dict(HOME=self.home, TYPEWATCH_SOCKET=self.socket, TYPEWATCH_STATE_DIR=self.state)
        # The loosest umask, so that every mode is the product's own choice.
        return dict(user=self.uid, group=self.uid, extra_groups=[], umask=0, cwd=self.home,
                    env={**own, **(env or {})})

    def typewatch(self, *arguments, env=None):
        return self.box.execute([self.program, *arguments], **self.options(env))

    def serve(self, *flags, **options):
        """Start this user's daemon, and return its URL."""
        with open(self.box.dir / "daemon.log", "a") as log:
            daemon = self.box.spawn([self.program, "serve", *flags], stdout=log, stderr=log,
                                    **self.options(), **options)
        url = wait_for(lambda: daemon.poll() is not None or self.typewatch("url").stdout.strip())
        assert daemon.poll() is None, self.box.daemon_log()
        return url

    def puppet(self, *flags, job):
        program, report = self.box.dir / "puppet", self.home / f"{job}.json"
        if not program.exists():
            self.box.build("puppet.c").chmod(0o755)
        command = [self.program, "run", "--report", report, *flags, "--", *MPICH.launch(1, program)]
        return Puppet(self.box.spawn(command, **self.options({"TYPEWATCH_JOB": job})), report)

    @contextlib.contextmanager
    def acting(self):
        """Sockets and files that this process opens meanwhile are this user's."""
        os.setegid(self.uid)
        os.seteuid(self.uid)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(0)

    def fetch(self, url, headers=None):
        "".encode("idna")  # Python loads this codec late, from files that may be root's alone
        with self.acting():
            return fetch(url, headers)


@contextlib.contextmanager
def runtime_directory(owner):
    """What systemd's RuntimeDirectory= gives a service."""
    path = Path(tempfile.mkdtemp(prefix="tw-test-", dir="/run"))
    os.chown(path, owner.uid, owner.uid)
    path.chmod(0o755)
    try:
        yield path
    finally:
        shutil.rmtree(path)
