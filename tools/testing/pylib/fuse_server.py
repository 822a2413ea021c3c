# SPDX-License-Identifier: GPL-2.0
"""A FUSE file system that serves one file under any name, and can hang."""

import contextlib
import errno
import os
import struct
import threading
import time

from urstest import run

LOOKUP, FORGET, GETATTR, OPEN, READ, STATFS, INIT = 1, 2, 3, 14, 15, 17, 26
ROOT, FILE = 1, 2


def attributes(node, size):
    mode = 0o40755 if node == ROOT else 0o100755
    return struct.pack("<6Q10I", node, size, *[0] * 7, mode, 1, *[0] * 5)


def answer(opcode, node, body, content):
    if opcode == INIT:
        return struct.pack("<2I56x", 7, 31)
    if opcode == LOOKUP:
        return struct.pack("<Q32x", FILE) + attributes(FILE, len(content))
    if opcode == GETATTR:
        return bytes(16) + attributes(node, len(content))
    if opcode == READ:
        offset, size = struct.unpack_from("<8xQI", body)
        return content[offset:offset + size]
    return {OPEN: bytes(16), STATFS: bytes(80)}.get(opcode)


def serve(device, content, silent, open_seconds):
    with contextlib.suppress(OSError):
        while True:
            request = os.read(device, 1 << 20)
            opcode, unique, node = struct.unpack_from("<4xIQQ", request)
            if silent.is_set() or opcode == FORGET:
                continue
            time.sleep(open_seconds if opcode == OPEN else 0)
            reply = answer(opcode, node, request[40:], content)
            error, reply = (-errno.ENOSYS, b"") if reply is None \
                else (0, reply)
            os.write(device, struct.pack("<IiQ", 16 + len(reply), error,
                                         unique) + reply)


@contextlib.contextmanager
def mounted(folder, content, open_seconds=0):
    """Gives an event. Once that is set, no request is answered."""
    device, silent = os.open("/dev/fuse", os.O_RDWR), threading.Event()
    os.mkdir(folder)
    run("mount", "-it", "fuse", "-o",
        f"fd={device},rootmode=40000,user_id=0,group_id=0", "test", folder,
        pass_fds=[device])
    server = threading.Thread(target=serve,
                              args=(device, content, silent, open_seconds))
    server.start()
    try:
        yield silent
    finally:
        run("umount", "--force", "--lazy", "--no-canonicalize",
            os.path.abspath(folder))
        server.join()
        os.close(device)
