"""Stands in for dsh-airlock: launcher.py PROXY SETUP [SOURCE/]ROLE:PORT... -- OPTION...

Prints the proxy's answer to SETUP, with the port of each role added. Then it sends each line of its input on the
channel for questions, prints what comes back there, and ends when its input does.
"""

import json
import os
import socket
import struct
import subprocess
import sys
import threading

program, setup, *rest = sys.argv[1:]
listeners, options = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
ours, theirs = socket.socketpair()
proxy = subprocess.Popen([program, "serve", *options, "--launcher", str(theirs.fileno())], pass_fds=[theirs.fileno()])
theirs.close()


def send(channel, message, descriptors):
    body = json.dumps(message).encode()
    socket.send_fds(channel, [struct.pack("I", len(body))], descriptors)
    channel.sendall(body)


def receive(channel):
    size = channel.recv(4, socket.MSG_WAITALL)
    return size and json.loads(channel.recv(struct.unpack("I", size)[0], socket.MSG_WAITALL))


def hand_over(message, given):
    send(ours, message, [given.fileno()])
    receipt, sent = os.pipe()
    try:
        send(ours, {"type": "receipt"}, [sent])
    except OSError:
        pass  # the proxy has refused the message, and ended
    os.close(sent)
    os.read(receipt, 1)
    os.close(receipt)


def print_messages(channel):
    while message := receive(channel):
        print(json.dumps(message), flush=True)
    print("closed", flush=True)


send(ours, json.loads(setup), [])
answer = {**receive(ours), "ports": {}}
for role, port in (listener.split(":") for listener in listeners):
    source, _, role_alone = role.rpartition("/")
    if source:
        send(ours, {"type": "box", "source": source, "offline": False}, [])
    with socket.create_server(("127.0.0.1", int(port))) as server:
        hand_over({"type": "listen", "role": role_alone}, server)
        answer["ports"][role] = server.getsockname()[1]
approvals, theirs = socket.socketpair()
hand_over({"type": "approvals"}, theirs)
theirs.close()
print(json.dumps(answer), flush=True)

threading.Thread(target=print_messages, args=[approvals]).start()
for line in sys.stdin.buffer:
    send(approvals, json.loads(line), [])
ours.close()
sys.exit(proxy.wait())
