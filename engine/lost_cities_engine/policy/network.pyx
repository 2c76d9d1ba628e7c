"""The forward pass, as served. deep_cfr/networks.py is its torch twin.

One small network is shared by the colours, so a lesson in one is a lesson in all:

    rows = relu(features @ input)
    for each block:
        summary = relu(POOLING * rows.sum(colours) @ pool + pool_bias)
        rows += relu(rows @ own + summary @ spread + spread_bias)
    outputs = rows @ output + output_bias
"""

cimport cython
from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memset

from lost_cities_engine.game.position cimport CState, deck_of
from lost_cities_engine.game.state cimport GameState, View, _Game
from lost_cities_engine.game.table cimport MAX_ACTIONS, Table, color_of, rank_of, seat_margin
from lost_cities_engine.policy.features cimport (
    Past, action_odds, critic_inputs, critic_outputs, encode_state, encode_view, list_cells,
    note_lay, policy_inputs, policy_outputs, stake_of,
)

import numpy as np

from lost_cities_engine.game.errors import InputError

include "dense.pxi"

POOLING = 0.25
WIDTH_STEP = TILE_COLUMNS

cdef enum:
    GROUP = TILE_ROWS  # positions that go through together; few enough to stay in the cache

ctypedef double (*Reading)(CState* state, const float* outputs, int width) noexcept


def weight_shapes(int inputs, int outputs, int width, int blocks):
    return {
        "input": (inputs, width),
        "blocks": (blocks, 3, width, width),  # own, pool, spread
        "biases": (blocks, 2, width),  # pool, spread
        "output": (width, outputs),
        "output_bias": (1, outputs),
    }


cdef class _Network:
    cdef readonly dict weights
    cdef readonly frozenset rule_sets
    cdef Layer first, last
    cdef list blocks

    def __init__(self, weights, rule_sets, int inputs, int outputs):
        self.weights, self.rule_sets = dict(weights), frozenset(rule_sets)
        check_weights(self.weights, inputs, outputs, type(self).__name__.lower())
        self.first = Layer(weights["input"])
        self.last = Layer(weights["output"], weights["output_bias"][0])
        self.blocks = [
            (Layer(own), Layer(POOLING * pool, pool_bias), Layer(spread, spread_bias))
            for (own, pool, spread), (pool_bias, spread_bias)
            in zip(weights["blocks"], weights["biases"])
        ]

    cdef common_rules(self, games):
        rules = (<_Game?>games[0]).rules
        if rules not in self.rule_sets:
            raise InputError(f"this network was not trained for the rules {rules.name}")
        for game in games:
            if (<_Game?>game).rules is not rules and (<_Game>game).rules != rules:
                raise InputError("a batch must be of one rule set")
        return rules

    cdef float[::1] new_scratch(self, int colors):
        """Room for a group's features, which come first, and for all that `forward` computes."""
        cdef int row = self.first.depth + 2 * self.first.width + self.last.width
        return np.zeros(GROUP * (colors * row + 2 * self.first.width), np.float32)

    cdef float* forward(self, float* scratch, int count, int colors):
        """The outputs, by position and colour, of the features at the start of the scratch."""
        cdef int width = self.first.width, n_rows = count * colors, position, row, unit
        cdef float* rows = scratch + GROUP * colors * self.first.depth
        cdef float* change = rows + GROUP * colors * width
        cdef float* shared = change + GROUP * colors * width
        cdef float* summary = shared + GROUP * width
        cdef float* outputs = summary + GROUP * width
        cdef Layer own, pool, spread
        self.first.apply(scratch, n_rows, rows)
        rectify(rows, n_rows * width)
        for own, pool, spread in self.blocks:
            memset(shared, 0, count * width * sizeof(float))
            for row in range(n_rows):
                position = row // colors
                for unit in range(width):
                    shared[position * width + unit] += rows[row * width + unit]
            pool.apply(shared, count, summary)
            rectify(summary, count * width)
            spread.apply(summary, count, shared)
            own.apply(rows, n_rows, change)
            for row in range(n_rows):
                add_rectified(
                    rows + row * width, change + row * width, shared + row // colors * width, width
                )
        self.last.apply(rows, n_rows, outputs)
        return outputs


@cython.final
cdef class Policy(_Network):
    def __init__(self, weights, rule_sets):
        n_ranks = rule_sets[0].n_ranks
        super().__init__(weights, rule_sets, policy_inputs(n_ranks), policy_outputs(n_ranks))

    def probabilities(self, views):
        views = tuple(views)
        if not views:
            return np.zeros((0, 0), np.float32)
        rules = self.common_rules(views)
        result = np.empty((len(views), rules.n_actions), np.float32)
        cdef float[:, ::1] odds = result
        cdef int colors = rules.n_colors, inputs = self.first.depth, width = self.last.width
        cdef int start = 0, count, index
        cdef float[::1] scratch = self.new_scratch(colors)
        cdef int16_t[MAX_ACTIONS] cells
        cdef float* outputs
        cdef Past past
        cdef View view
        while start < len(views):
            count = min(<int>GROUP, len(views) - start)
            for index in range(count):
                view = <View?>views[start + index]
                if view.table.terminal or view.c.seat != view.table.mover:
                    raise InputError("a policy decides only for the seat that is to move")
                recall(view, &past)
                encode_view(
                    view.table, &view.c.hand, &past, &scratch[index * colors * inputs], inputs
                )
            outputs = self.forward(&scratch[0], count, colors)
            for index in range(count):
                view = <View>views[start + index]
                list_cells(view.table, &view.c.hand, cells)
                action_odds(&view.table.rules, cells, outputs, width, &odds[start + index, 0])
                outputs += colors * width
            start += count
        return result


@cython.final
cdef class Critic(_Network):
    def __init__(self, weights, rule_sets):
        n_ranks = rule_sets[0].n_ranks
        super().__init__(weights, rule_sets, critic_inputs(n_ranks), critic_outputs(n_ranks))
        luck = policy_outputs(n_ranks)  # only training reads the columns before it
        self.last = Layer(weights["output"][:, luck:], weights["output_bias"][0, luck:])

    def values(self, states):
        return self.judge(tuple(states), final_margin)

    def draw_luck(self, states):
        states = tuple(states)
        for state in states:
            if (<GameState?>state).table.terminal or not (<GameState>state).table.drawing:
                raise InputError("only a seat that is to draw has the luck of a draw")
        return self.judge(states, luck_of_top_card)

    cdef judge(self, tuple states, Reading read):
        result = np.empty(len(states))
        if not states:
            return result
        cdef double[::1] found = result
        cdef int colors = self.common_rules(states).n_colors, inputs = self.first.depth
        cdef int start = 0, count, index, width = self.last.width
        cdef float[::1] scratch = self.new_scratch(colors)
        cdef float* outputs
        cdef Past past
        cdef GameState state
        while start < len(states):
            count = min(<int>GROUP, len(states) - start)
            for index in range(count):
                state = <GameState?>states[start + index]
                if not state.table.terminal:
                    recall(state, &past)
                    encode_state(&state.c, &past, &scratch[index * colors * inputs], inputs)
            outputs = self.forward(&scratch[0], count, colors)
            for index in range(count):
                state = <GameState>states[start + index]
                found[start + index] = read(&state.c, outputs + index * colors * width, width)
            start += count
        return result


cdef double final_margin(CState* state, const float* outputs, int width) noexcept:
    cdef double to_come = 0
    cdef int color
    for color in range(0 if state.table.terminal else state.table.rules.n_colors):
        to_come += outputs[color * width + state.table.rules.n_ranks + 1]
    return seat_margin(&state.table, 0) + to_come * points_for_seat_0(&state.table)


cdef double luck_of_top_card(CState* state, const float* outputs, int width) noexcept:
    cdef const uint8_t* deck = deck_of(state)
    cdef double total = 0, worth = 0
    cdef int place
    for place in range(state.table.deck_size - 1, -1, -1):
        worth = outputs[color_of(deck[place]) * width + rank_of(deck[place])]
        total += worth
    return (worth - total / state.table.deck_size) * points_for_seat_0(&state.table)


cdef inline float points_for_seat_0(const Table* table) noexcept:
    """Of one unit of a critic's outputs, which are the mover's, in stakes."""
    return stake_of(&table.rules) * (1 - 2 * table.mover)


def features(game):
    """What a network reads, one row per colour: a policy of a View, a critic of a GameState."""
    cdef int n_ranks = game.rules.n_ranks
    cdef bint whole = isinstance(game, GameState)
    cdef int inputs = critic_inputs(n_ranks) if whole else policy_inputs(n_ranks)
    result = np.empty((game.rules.n_colors, inputs), np.float32)
    cdef float[:, ::1] rows = result
    cdef Past past
    if game.terminal or not (whole or game.my_turn):
        raise InputError("only a seat that is to move has features")
    recall(game, &past)
    if whole:
        encode_state(&(<GameState>game).c, &past, &rows[0, 0], inputs)
    else:
        encode_view((<View?>game).table, &(<View>game).c.hand, &past, &rows[0, 0], inputs)
    return result


cdef void recall(_Game game, Past* past) noexcept:
    cdef int turn
    memset(past, 0, sizeof(Past))
    for turn in range(game.version + 1 >> 1):
        note_lay(past, turn, game.log[2 * turn].move)


cdef inline void rectify(float* values, int count) noexcept nogil:
    cdef int index
    for index in range(count):
        values[index] = values[index] if values[index] > 0 else 0


cdef inline void add_rectified(
    float* total, const float* first, const float* second, int count
) noexcept nogil:
    cdef int index
    cdef float both
    for index in range(count):
        both = first[index] + second[index]
        both = both if both > 0 else 0
        total[index] += both


cdef check_weights(dict weights, int inputs, int outputs, str owner):
    """The C code trusts these shapes."""
    shape = np.shape(weights.get("blocks"))
    if len(shape) != 4 or shape[3] == 0 or shape[3] % WIDTH_STEP:
        raise InputError(f"the {owner} needs blocks whose width is a multiple of {WIDTH_STEP}")
    shapes = weight_shapes(inputs, outputs, shape[3], shape[0])
    if weights.keys() != shapes.keys():
        raise InputError(f"the {owner} has the tensors {sorted(weights)}, not {sorted(shapes)}")
    for name, tensor in weights.items():
        if tensor.shape != shapes[name]:
            raise InputError(
                f"the {owner}'s {name} has shape {tensor.shape}, where its rules and width "
                f"call for {shapes[name]}"
            )
        if not np.isfinite(tensor).all():
            raise InputError(f"the {owner}'s {name} holds numbers that are not finite")
