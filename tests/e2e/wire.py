"""A rank played by hand, to send the daemon what the shim never would.
See docs/architecture.md."""
import fcntl
import itertools
import os
import re
import resource
import socket
import struct
import time

from harness import PATIENCE, ROOT

(HELLO, PROCESS, MODULE, SITE, TOTAL, NAME, FINDING, EVENT, REGION, KIND, DEADLINE, LAUNCH,
 CURVE) = range(1, 14)
MAGIC, NONE, SCRIPT = 0x48435754, 0xFFFFFFFF, 0xFFFFFFFE
_starts = itertools.count(1)


def constant(name, header="shim/common/wire.h"):
    """An enumerator's value, so that tests follow the product's limits."""
    value = re.search(rf"\b{name} = ([\d *]+)", (ROOT / header).read_text()).group(1)
    product = 1
    for factor in value.split("*"):
        product *= int(factor)
    return product


def limit_descriptors(most):
    """A preexec_fn for a daemon on a node with a low `ulimit -Hn`."""
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def record(kind, fields=b"", strings=(), handle=1):
    body = fields + b"".join(os.fsencode(text) + b"\0" for text in strings)
    body += bytes(-len(body) % 8)
    return struct.pack("=IHH", 8 + len(body), kind, handle) + body


def hello(job, info="", version=1, magic=MAGIC, pid=None, command=("by-hand",)):
    """Each is another process, which the daemon takes for gone once its socket is closed."""
    fields = struct.pack("=IIQQII", magic, version, next(_starts), time.monotonic_ns(),
                         pid or os.getpid(), len(command))
    return record(HELLO, fields, [job, info, "", "", *command], handle=0)


def process(rank=0, finalized=False):
    return record(PROCESS, struct.pack("=iiIIQQQQ", rank, -1, finalized, 0, 0, 0, 0, 0))


def module(number, path, inode=0):
    return record(MODULE, struct.pack("=IHH32sQQ", number, 1, 0, b"", inode, 2**63 - 1), [path], 0)


def site(number, script=(), native=(), call=0):
    """`script` holds (function, file, line) frames, and `native` (module, offset) ones."""
    frames = [struct.pack("=IIQ", SCRIPT, line, 0) for _, _, line in script]
    frames += [struct.pack("=IIQ", owner, 0, offset) for owner, offset in native]
    fields = struct.pack("=IHHII", number, call, 0, len(frames), 0) + b"".join(frames)
    return record(SITE, fields, ["", *(text for frame in script for text in frame[:2])])


def total(number, created, freed=0):
    live = created - freed
    return record(TOTAL, struct.pack("=II7Q", number, 0, created, created, 0, freed, live, live, 0))


def curve(number, windows, doublings=0):
    return record(CURVE, struct.pack("=IIQHHI", number, 0, 0, windows, doublings, 0) + bytes(256))


def leak(count, function="make"):
    """A whole batch that leaves `count` types live at one site."""
    return site(0, [(function, "by_hand.py", 1)]) + total(0, count) + process()


def type_of(packet):
    """Of its first record."""
    return struct.unpack_from("=IH", packet)[1]


def order(signal):
    """What a daemon sends a rank to have it raise a signal at once."""
    return struct.pack("=IIQ", signal, 0, 0)


def journal(content):
    fd = os.memfd_create("journal", os.MFD_ALLOW_SEALING)
    os.write(fd, content)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    return fd


class Rank(socket.socket):
    def __init__(self, path):
        super().__init__(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.settimeout(PATIENCE)
        self.connect(str(path))

    def say(self, *packets, fds=()):
        """Send each packet, the first with `fds`. A daemon that has hung up is no error."""
        try:
            for index, packet in enumerate(packets):
                if fds and index == 0:
                    socket.send_fds(self, [packet], fds)
                else:
                    self.send(packet)
        except ConnectionError:
            pass
        return self

    def is_dropped(self, wait=True):
        self.settimeout(PATIENCE if wait else 0)
        try:
            return self.recv(1) == b""
        except ConnectionError:
            return True
        except BlockingIOError:
            return False
