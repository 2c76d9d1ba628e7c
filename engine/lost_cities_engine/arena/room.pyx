"""The game loop. Tables advance in step, so Agents decide in batches and a match repeats."""

cimport cython

from lost_cities_engine.game.state cimport GameState

from inspect import isawaitable

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.arena.faults import BotError, read_decision
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.watchdog import Abandoned, Watchdog
from lost_cities_engine.game.errors import IllegalActionError
from lost_cities_engine.game.result import Result

cdef enum:
    NOBODY = -1


@cython.final
cdef class Table:
    """A game in progress. Side 0 is the match's first player, whichever seat it has."""

    cdef long number
    cdef GameState state
    cdef list bots
    cdef dict notes
    cdef object forfeit

    def __init__(self, long number, GameState state not None):
        self.number, self.state, self.bots, self.notes = number, state, [None, None], {}

    cdef inline int side_to_move(self) noexcept:
        if self.state.table.terminal or self.forfeit is not None:
            return NOBODY
        return self.state.table.mover ^ (self.number & 1)

    cdef inline view(self):
        return self.state.view(self.state.table.mover)


@cython.final
cdef class Room:
    cdef tuple players
    cdef list tables
    cdef dict awaiters
    cdef object move_time, cleanup, watchdog

    def __init__(self, players, move_time, cleanup):
        self.players, self.move_time, self.cleanup, self.awaiters = players, move_time, cleanup, {}
        if move_time is not None:
            self.watchdog = Watchdog(
                move_time, lambda calls: self.play_out(calls),
                lambda call, error: self.forfeit(call[0], error),
            )
            cleanup.callback(self.watchdog.close)

    def play(self, rules, deals):
        cdef Table table
        self.tables = [
            Table(number, GameState.deal(rules, seed, stall_rule=True)) for number, seed in deals
        ]
        if self.watchdog is None:
            self.play_out([])
        else:
            self.watchdog.run()
        names = self.players[0].name, self.players[1].name
        return [
            Game(
                table.number, names[::-1] if table.number & 1 else names, table.state,
                table.forfeit or Result.completed(table.state), table.notes,
            )
            for table in self.tables
        ]

    cdef play_out(self, list calls):
        cdef int side = 0
        cdef list waiting
        cdef list batched = [isinstance(player, Agent) for player in self.players]
        while True:
            waiting = self.waiting_for(side)
            if not waiting:
                side = 1 - side
                if not self.waiting_for(side):
                    return
            elif batched[side]:
                self.ask_agent(side, waiting)
            else:
                self.ask_bots(side, waiting, calls)

    cdef list waiting_for(self, int side):
        cdef Table table
        return [table for table in self.tables if table.side_to_move() == side]

    cdef ask_agent(self, int side, list tables):
        cdef Table table
        actions = self.players[side].decide([table.view() for table in tables])
        for table, action in zip(tables, actions, strict=True):
            self.apply(table, action)

    cdef ask_bots(self, int side, list tables, list calls):
        cdef Table table
        cdef dict awaited = {}
        for table in tables:
            calls.append([table])
            try:
                if table.bots[side] is None:
                    table.bots[side] = self.players[side].new_bot()
                answer = table.bots[side](table.view())
            except (Abandoned, KeyboardInterrupt):
                raise
            except BaseException as error:
                answer = BotError.of(error)
            calls.pop()  # raises if the watchdog gave this call up
            if type(answer) is not int and isawaitable(answer):
                awaited[table] = answer
            else:
                self.apply(table, answer)
        if awaited:
            answers = self.awaiter(side).gather(list(awaited.values()), self.move_time)
            for table, answer in zip(awaited, answers, strict=True):
                self.apply(table, answer)

    cdef apply(self, Table table, answer):
        try:
            if type(answer) is not int:
                if isinstance(answer, BotError):
                    return self.forfeit(table, answer)
                answer, note = read_decision(table.view(), answer)
                if note:
                    table.notes[table.state.version] = note
            table.state.push(answer)
        except IllegalActionError as error:
            self.forfeit(table, BotError.illegal(error))
        except BotError as error:
            self.forfeit(table, error)

    cdef forfeit(self, Table table, error):
        name = self.players[table.side_to_move()].name
        detail = f"game {table.number + 1}, move {table.state.version + 1}: {name} {error}"
        table.forfeit = Result.forfeit(table.state, table.state.table.mover, error.reason, detail)

    cdef awaiter(self, int side):
        if side not in self.awaiters:
            from lost_cities_engine.arena.awaiting import Awaiter  # asyncio is slow to load

            self.awaiters[side] = Awaiter()
            self.cleanup.callback(self.awaiters[side].close)
        return self.awaiters[side]
