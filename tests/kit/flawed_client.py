"""A gRPC bot with the one flaw that its argument names. Run by the tests of `bot check`."""

import os
import queue
import sys
import threading
import time

import grpc

from lost_cities.v1 import play_pb2, play_pb2_grpc

FLAW = sys.argv[1]
unconfirmed = {}  # game -> the version of a move that has had no receipt


def play():
    outbox = queue.SimpleQueue()
    outbox.put(play_pb2.BotMessage(hello={"instance": "flawed"}))
    token = [("authorization", f"Bearer {os.environ['LOST_CITIES_TOKEN']}")]
    with grpc.insecure_channel(os.environ["LOST_CITIES_SERVER"]) as channel:
        for update in play_pb2_grpc.BotsStub(channel).Play(iter(outbox.get, None), metadata=token):
            yield
            for receipt in update.receipts:
                unconfirmed.pop(receipt.game_id, None)
            if update.turns:
                outbox.put(play_pb2.BotMessage(moves=map(answer, update.turns)))


def answer(turn):
    game, version = turn.game_id, turn.state_version
    if FLAW == "needs-receipts" and unconfirmed.get(game, version) != version:
        sys.exit("a turn came before the last move's receipt")
    if FLAW == "answers-once" and unconfirmed.get(game) == version:
        sys.exit("asked the same thing twice")
    unconfirmed[game] = version
    action = 99 if FLAW == "illegal" else 1
    return play_pb2.Move(game_id=game, state_version=version, action_id=action, draw_action_id=16)


failures = 0
while True:
    try:
        for _ in play():
            failures = 0
    except grpc.RpcError:
        failures += 1
    if FLAW == "never-reconnects":
        threading.Event().wait()
    if FLAW == "retries-once" and failures > 1:
        sys.exit("the server is gone")
    time.sleep(0.02)
