"""A channel's persistent requests outlive both their waits and the object. Only the receive of
each short-lived channel is left unfreed."""
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


class Channel:
    def __init__(self):
        self.sent, self.received = bytearray(8), bytearray(8)
        self.send = WORLD.Send_init(self.sent, 1 - WORLD.rank)
        self.receive = WORLD.Recv_init(self.received, 1 - WORLD.rank)  # LEAK

    def swap(self):
        MPI.Prequest.Startall([self.receive, self.send])
        MPI.Request.Waitall([self.receive, self.send])


lasting = Channel()
for _ in range(8):
    brief = Channel()  # CALLER
    brief.swap()
    brief.send.Free()
    lasting.swap()
lasting.send.Free()
lasting.receive.Free()
