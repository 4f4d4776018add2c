"""stalling_mount.py FILE DIRECTORY: serves FILE as DIRECTORY/program through FUSE. Needs root.

It says "ok" once mounted, and after each line on stdin. After "stall PID" only that process is
answered: to all others the file system hangs. It unmounts at the end of its input.
"""
import ctypes
import errno
import os
import select
import stat
import struct
import sys
from pathlib import Path

LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, FLUSH, INIT = 1, 2, 3, 14, 15, 18, 25, 26
INTERRUPT, BATCH_FORGET = 36, 42
HEADER = struct.Struct("=IIQQIII4x")
ROOT_NODE, FILE_NODE = 1, 2
MNT_DETACH = 2


def attributes(node, size):
    mode = (stat.S_IFDIR if node == ROOT_NODE else stat.S_IFREG) | 0o755
    return struct.pack("=QQ32x12xII20x", node, size, mode, 1)


def reply_to(operation, node, body, content):
    """The bytes of the reply, or an errno."""
    if operation == INIT:
        return struct.pack("=IIIIHHI", 7, 22, 0, 0, 0, 0, 4096)
    if operation == LOOKUP and body == b"program\0":
        return struct.pack("=Q32x", FILE_NODE) + attributes(FILE_NODE, len(content))
    if operation == GETATTR:
        return bytes(16) + attributes(node, len(content))
    if operation == READ:
        offset, size = struct.unpack_from("=8xQI", body)
        return content[offset:offset + size]
    return {OPEN: bytes(16), FLUSH: b"", RELEASE: b"", LOOKUP: errno.ENOENT}.get(
        operation, errno.ENOSYS)


def serve(device, content):
    favoured = None
    while True:
        if sys.stdin in select.select([device, sys.stdin], [], [])[0]:
            if not (line := sys.stdin.readline()):
                return
            favoured = int(line.split()[1])
            print("ok", flush=True)
            continue
        request = os.read(device, 1 << 17)
        _, operation, unique, node, _, _, thread = HEADER.unpack_from(request)
        if operation in (FORGET, BATCH_FORGET, INTERRUPT) or (
                favoured and not Path(f"/proc/{favoured}/task/{thread}").exists()):
            continue
        reply = reply_to(operation, node, request[HEADER.size:], content)
        error, data = (-reply, b"") if isinstance(reply, int) else (0, reply)
        os.write(device, struct.pack("=IiQ", 16 + len(data), error, unique) + data)


def main():
    content, directory = Path(sys.argv[1]).read_bytes(), os.fsencode(sys.argv[2])
    libc = ctypes.CDLL(None, use_errno=True)
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
    if libc.mount(b"stalling", directory, b"fuse", 0, options.encode()) != 0:
        sys.exit(f"cannot mount: {os.strerror(ctypes.get_errno())}")
    try:
        print("ok", flush=True)
        serve(device, content)
    finally:
        libc.umount2(directory, MNT_DETACH)


if __name__ == "__main__":
    main()
