import threading

import pytest
import zmq

from gazecue.adapters.shared_socket import SharedSocket, share


@pytest.mark.parametrize("kind", [share, SharedSocket], ids=["best", "through pyzmq"])
def test_threads_share_a_socket_and_may_go_on_after_it_is_closed(kind):
    with zmq.Context() as context, context.socket(zmq.SUB) as listener:
        socket = context.socket(zmq.XPUB)
        socket.sndhwm = listener.rcvhwm = 0
        listener.rcvtimeo = 10_000
        socket.bind("inproc://events")
        shared = kind(socket)
        assert shared.receive() is None
        listener.connect("inproc://events")
        listener.subscribe(b"n")
        while (request := shared.receive()) is None:
            pass
        assert request == b"\x01n"

        def send(name):
            for number in range(500):
                shared.send(b"n%d %d" % (name, number))

        threads = [threading.Thread(target=send, args=(name,)) for name in range(4)]
        for thread in threads:
            thread.start()
        heard = [listener.recv().split() for _ in range(2000)]
        for thread in threads:
            thread.join()
        shared.close()
        shared.send(b"n4 0")
        for name in range(4):
            assert [int(n) for who, n in heard if who == b"n%d" % name] == list(range(500))
        assert not listener.poll(0)
