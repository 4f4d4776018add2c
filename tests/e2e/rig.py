"""A login node and two compute nodes on one machine, made of namespaces.

Each node has its own address, host name, processes, /tmp, /run and /dev/shm, and a real ssh
server. /mnt is their shared file system. The namespaces have no names, so runs cannot collide, and
no route leads out of them. They last as long as a pipe from this process stays open: however it
ends, the kernel takes everything down.
"""
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE, wait_for

ADDRESSES = {"login": "10.77.0.254", "n1": "10.77.0.1", "n2": "10.77.0.2"}
COMPUTE_NODES = ("n1", "n2")
USERS = {"ada": 61001, "bob": 61002, "typewatch": 61003}
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
UNSHARE = ["unshare", "--net", "--uts", "--mount", "--ipc", "--pid", "--fork", "--kill-child",
           "--mount-proc"]

# The shell stays as the node's init, which reaps orphans while it waits for the pipe to close.
BOOT = """set -e
cd /
ip link set lo up
echo "$1" > /proc/sys/kernel/hostname
mount --bind "$2" /mnt
for file in hosts passwd group nsswitch.conf; do mount --bind "/mnt/etc/$file" "/etc/$file"; done
if [ -n "$3" ]; then mount --bind "$3" /mnt/lent; fi
for directory in /tmp /run /dev/shm /root /home; do mount -t tmpfs private "$directory"; done
chmod 755 /run
if [ -n "$3" ]; then mkdir -p "$3"; mount --bind /mnt/lent "$3"; fi
echo up
cat > /dev/null
exit 0
"""


def why_impossible():
    """The reason why this machine or user cannot have a rig, or None."""
    if os.geteuid() != 0:
        return "only root may make network namespaces"
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return trial.stderr.strip() if trial.returncode else None


class Rig:
    def __init__(self, lend=""):
        """`lend` is a directory that the nodes should see at its own path, wherever that is."""
        self.dir = Path(tempfile.mkdtemp(prefix="tw-rig-", dir="/tmp"))
        self.lend = str(lend)
        self.holders, self.init_pids, self.processes = [], {}, []

    def __enter__(self):
        try:
            self._write_system_files()
            for node in ADDRESSES:
                self._boot(node)
            self._connect()
            self._start_ssh()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for holder in self.holders:
            holder.stdin.close()
        # The kernel now kills all on the nodes. Each nsenter must live to reap its own child: a
        # node cannot end before that is done, and a container's init may never do it.
        for process in [*self.processes, *self.holders]:
            process.wait(PATIENCE)
        shutil.rmtree(self.dir)

    def path(self, inside):
        """Where a file under the nodes' /mnt is on this machine."""
        return self.dir / Path(inside).relative_to("/mnt")

    def write(self, inside, text, mode=0o644):
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)
        self.path(inside).chmod(mode)

    def spawn(self, node, script, user="ada", env=None, **options):
        """Start a shell script on a node, in the user's home and with a fresh environment."""
        home = "/mnt/etc" if user == "root" else f"/mnt/home/{user}"
        uid = USERS.get(user, 0)
        variables = {"PATH": f"/mnt/prefix/bin:/mnt/bin:{SYSTEM_PATH}", "HOME": home, "USER": user,
                     **(env or {})}
        command = [shutil.which("nsenter"), f"--target={self.init_pids[node]}", "--net", "--uts",
                   "--mount", "--ipc", "--pid", f"--setuid={uid}", f"--setgid={uid}",
                   "/bin/bash", "--norc", "-c", f"cd {home}; {script}"]
        defaults = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                        text=True, errors="replace")
        process = subprocess.Popen(command, env=variables, **{**defaults, **options})
        self.processes.append(process)
        return process

    def execute(self, node, script, input="", **options):
        process = self.spawn(node, script, **options)
        out, err = process.communicate(input, timeout=PATIENCE)
        return subprocess.CompletedProcess(script, process.returncode, out, err)

    def output(self, node, script, **options):
        """What a script printed; it must succeed."""
        done = self.execute(node, script, **options)
        assert done.returncode == 0, f"{script}: {done.stdout}{done.stderr}"
        return done.stdout

    def service(self, node, command, user="root", **options):
        """Start a server that logs to /mnt/log/NODE-PROGRAM."""
        name = Path(shlex.split(command)[0]).name
        with open(self.path(f"/mnt/log/{node}-{name}"), "a") as log:
            return self.spawn(node, f"exec {command}", user=user, stdin=subprocess.DEVNULL,
                              stdout=log, stderr=log, **options)

    def pids(self, node, user="ada"):
        """A user's live processes on a node: {pid there: command line}."""
        found = {}
        for entry in Path(f"/proc/{self.init_pids[node]}/root/proc").glob("[0-9]*"):
            try:
                owned = f"\nUid:\t{USERS[user]}\t" in (entry / "status").read_text()
                command = (entry / "cmdline").read_text().replace("\0", " ").strip()
            except OSError:
                continue  # it has just ended
            if owned and command:
                found[int(entry.name)] = command
        return found

    def _write_system_files(self):
        self.dir.chmod(0o755)
        for name in ("lent", "log", "bin"):
            (self.dir / name).mkdir()
        hosts = {"localhost": "127.0.0.1", **ADDRESSES}
        self.write("/mnt/etc/hosts", "".join(f"{ip} {name}\n" for name, ip in hosts.items()))
        self.write("/mnt/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
        accounts = {"root": 0, **USERS, "nobody": 65534}
        self.write("/mnt/etc/passwd", "".join(
            f"{name}:*:{uid}:{uid}::/mnt/home/{name}:/bin/sh\n" for name, uid in accounts.items()))
        self.write("/mnt/etc/group",
                   "".join(f"{name}:x:{uid}:\n" for name, uid in accounts.items()))
        for name, uid in USERS.items():
            home = self.path(f"/mnt/home/{name}")
            home.mkdir(parents=True)
            os.chown(home, uid, uid)

    def _boot(self, node):
        holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", BOOT, "init", node, self.dir, self.lend], text=True,
            env={"PATH": SYSTEM_PATH}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holders.append(holder)
        assert holder.stdout.readline() == "up\n", f"{node} did not start"
        child = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(holder.pid)])
        self.init_pids[node] = int(child)

    def _ip(self, node, *commands):
        subprocess.run(["nsenter", f"--target={self.init_pids[node]}", "--net", "ip", "-b", "-"],
                       input="\n".join(commands), text=True, check=True, env={"PATH": SYSTEM_PATH})

    def _connect(self):
        self._ip("login", "link add eth0 up type bridge",
                 f"address add {ADDRESSES['login']}/24 dev eth0")
        for node in COMPUTE_NODES:
            self._ip("login",
                     f"link add to-{node} type veth peer name eth0 netns {self.init_pids[node]}",
                     f"link set to-{node} master eth0 up")
            self._ip(node, f"address add {ADDRESSES[node]}/24 dev eth0", "link set eth0 up")

    def _start_ssh(self):
        self.output("login", "dropbearkey -t ed25519 -f host-key", user="root")
        for node in COMPUTE_NODES:
            self.service(node, f"dropbear -F -E -s -r host-key -p {ADDRESSES[node]}:22")
        self.output("login", """mkdir -m 700 .ssh &&
            ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519 &&
            cp .ssh/id_ed25519.pub .ssh/authorized_keys &&
            printf '%s\\n' 'StrictHostKeyChecking accept-new' 'LogLevel error' > .ssh/config
            """)
        for node in COMPUTE_NODES:
            wait_for(lambda: self.execute("login", f"ssh {node} true").returncode == 0,
                     f"ssh on {node}")
