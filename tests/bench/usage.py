"""The time and peak memory of one typewatch command. A child begins with its parent's memory as
its peak, so a new process that runs this file starts the command."""
import resource
import subprocess
import sys
import time
from collections import namedtuple

CPU_NOISE = 1.25  # two runs of the same work may differ by this factor in their CPU time
Usage = namedtuple("Usage", "seconds cpu_seconds mib status errors")


def measure(box, *arguments, most_mib=None):
    """The output is left in box.dir / "output". `most_mib` caps the address space."""
    cap = ["prlimit", f"--as={int(most_mib * 2**20)}"] if most_mib else []
    done = box.execute([sys.executable, "-S", __file__, *cap, "typewatch", *arguments],
                       patience=None)
    return Usage(*map(float, done.stdout.split()), done.returncode, done.stderr)


def main():
    with open("output", "w") as output:
        start = time.monotonic()
        status = subprocess.call(sys.argv[1:], stdout=output)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
