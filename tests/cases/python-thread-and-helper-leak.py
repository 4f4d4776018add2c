# One helper serves two paths, and only the one on a second thread leaks.
import threading

from mpi4py import MPI


def make_row(width):
    return MPI.INT.Create_contiguous(width)  # LEAK


def work():
    for width in range(1, 6):
        make_row(width)  # CALLER


make_row(9).Free()
thread = threading.Thread(target=work)
thread.start()
thread.join()
