"""The keys of games, matches and identities. Other stores name their own at the top of their files.

In any key, users' text comes last or before a newline, which no name can hold.
"""

FORMAT = "lc:format"  # the version of all that is stored
TOKENS = "lc:tokens"  # hash: token's hash -> identity
IDENTITIES = "lc:identities"  # hash: identity -> token's hash, empty if revoked
BOTS = "lc:bots"  # hash: identity -> what its bot declared
ONLINE = "lc:online"  # sorted set: identity -> the arena time until which it is online
CLOCK = "lc:clock"  # hash: the arena time
REPLICAS = "lc:replicas"  # sorted set: server -> its last tick
DEADLINES = "lc:deadlines"  # sorted set: the key of each live match game -> when it is due
MATCHES = "lc:matches"  # hash: match -> its terms
OPEN_MATCHES = "lc:matches:open"  # sorted set: match with games to start -> when it opened
STARTED = "lc:matches:started"  # hash: match -> count
FINISHED = "lc:matches:finished"  # hash: match -> count
OUTCOMES = "lc:outcomes"  # stream: every listed game, as it ends
RETENTION_CURSOR = "lc:outcomes:deleted"  # the last outcome whose record was deleted
REPLICA_CHANNEL = "lc:replica:"  # + a server's id

# Games between two built-ins share one pool of places, as if they were this bot's.
BUILT_IN_POOL = ""


def game(game_id: str) -> bytes:
    return b"lc:game:" + game_id.encode()


def notes(game_id: str, seat: int) -> str:
    """A hash from the index of an action to the seat's note on it."""
    return f"lc:notes:{game_id}:{seat}"


def session(owner: str, session_id: str) -> bytes:
    return f"lc:session:{owner}\n{session_id}".encode()


def sessions(account: str) -> str:
    """A sorted set of the keys of an account's sessions."""
    return f"lc:sessions:{account}"


def live_games(name: str) -> str:
    """A set of the ids of the match games that a bot is playing."""
    return f"lc:live:{name}"


def played_games(name: str) -> str:
    """A list of the ids of a player's listed games, in the order that they ended."""
    return f"lc:played:{name}"
