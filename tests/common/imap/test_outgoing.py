import pytest

from mail_common.imap.outgoing import SendQueue
from mail_common.imap.wire import wire


class Upload(list):
    def __len__(self):
        return 4


def test_a_literal_waits_for_its_invitation_and_leaves_in_portions():
    outgoing, message = SendQueue("{} {}".format), bytes(range(256)) * 4000
    outgoing.add([b"A1"], [wire("APPEND x {}", message)], None)
    assert outgoing.portion() == b"A1 APPEND x {1024000}\r\n"
    assert not outgoing.portion()
    outgoing.waiting = None
    portions = list(iter(outgoing.portion, b""))
    assert b"".join(portions) == message + b"\r\n"
    assert max(map(len, portions)) < len(message) / 3


def test_the_literal_of_a_refused_command_is_never_sent():
    outgoing = SendQueue("{} {}".format)
    outgoing.add([b"A1", b"A2"], [wire("APPEND x {}", b"A3 LOGOUT\r\n"), wire("NOOP")], None)
    outgoing.portion()
    outgoing.withdraw()
    assert outgoing.portion().strip() == b"A2 NOOP"


@pytest.mark.parametrize("blocks", [[b"abc"], [b"abcd", b"\r\nA2 LOGOUT"]])
def test_an_upload_of_another_length_than_announced_is_stopped(blocks):
    outgoing = SendQueue("{} {}".format)
    outgoing.uninvited_bytes = 100
    outgoing.add([b"A1"], [wire("APPEND x {}", Upload(blocks))], None)
    with pytest.raises(ValueError, match="announced"):
        outgoing.portion()
