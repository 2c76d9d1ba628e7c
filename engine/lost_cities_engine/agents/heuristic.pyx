"""A rule-based player for any rules: it estimates each colour's final score, one action ahead."""

from libc.math cimport INFINITY, sqrtf

from lost_cities_engine.game.position cimport CView, deck_action, hand_sets, unseen_sets
from lost_cities_engine.game.state cimport View
from lost_cities_engine.game.table cimport (
    MAX_COLORS, CardSet, CRules, Expedition, Table, can_play, can_take, color_of,
    count_of, face_of, one_of, pile_top, rank_of,
)

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.game.errors import IllegalActionError

# Those in cards are multiplied by the mean face value, so that they carry over to other rules.
cdef struct Weights:
    float held  # the share of its face that a playable card in hand is worth
    float low_luck  # the same for the lowest card, if drawn later
    float high_luck  # and for the highest
    float crowding  # what is left of that for each held card that must wait for it
    float hurry  # turns that a drawn card needs to be of use
    float doubt  # cards: how far from its estimate an unopened colour may end
    float opening  # cards: the reluctance to open a colour while the deck is full
    float handshake  # the share of a handshake in hand that counts before it is played
    float bonus_spread  # cards that an expedition's length may differ from its estimate
    float gift  # the share of a discard's worth to the opponent that we lose
    float gift_unopened  # the same, in a colour that the opponent has not opened
    float take  # cards: what a pile's card must gain to beat the deck
    float tempo  # cards: the worth of a turn while playable cards outnumber the turns
    float spare  # turns to keep in reserve for that
    float urge  # cards: the worth of playing any card now
    float regain  # the share of our own discard that we may still take back

cdef Weights WEIGHTS = {
    "held": 0.9,
    "low_luck": 0.6,
    "high_luck": 0.9,
    "crowding": 0.9,
    "hurry": 2.0,
    "doubt": 1.0,
    "opening": 0.1,
    "handshake": 0.8,
    "bonus_spread": 1.5,
    "gift": 0.7,
    "gift_unopened": 0.2,
    "take": 0.4,
    "tempo": 0.7,
    "spare": 1.0,
    "urge": 0.1,
    "regain": 0.1,
}

cdef struct Outlook:
    const Weights* weights
    const Table* table
    CardSet hand[MAX_COLORS]
    CardSet unseen[MAX_COLORS]
    int seat
    int turns  # in which we can still lay a card, after this one
    int backlog  # cards in hand that fit our open expeditions
    float luck  # the chance that we draw a given unseen card in time
    float card  # the mean face value


cdef inline float ramp(float value, float width) noexcept nogil:
    """A smooth max(value, 0)."""
    return 0.5 * (value + sqrtf(value * value + width * width))


cdef float prospect(
    const Outlook* outlook, int color, Expedition expedition, CardSet hand
) noexcept nogil:
    """What this colour should score in the end."""
    cdef const Weights* weights = outlook.weights
    cdef const CRules* rules = &outlook.table.rules
    cdef int rank, handshakes = count_of(expedition.cards, 0)
    cdef int room = outlook.turns if expedition.length else outlook.turns - outlook.backlog
    cdef float length = expedition.length, luck = outlook.luck, share, score, excess
    cdef float total = rules.expedition_penalty + expedition.rank_sum
    cdef float slope = (weights.high_luck - weights.low_luck) / rules.n_ranks
    total += (expedition.length - handshakes) * (rules.min_rank - 1)
    for rank in range(rules.n_ranks, max(expedition.lowest_rank, 1) - 1, -1):
        if room <= 0:
            break
        share = 0
        if count_of(hand, rank):
            share = weights.held
            luck *= weights.crowding
            room -= 1
        elif count_of(outlook.unseen[color], rank):
            share = luck * (weights.low_luck + slope * rank)
        total += share * face_of(rules, rank)
        length += share
    score = total * (1 + handshakes)
    if expedition.lowest_rank == 0 and room > 0:
        share = weights.handshake * min(count_of(hand, 0), room)
        score += share * ramp(total, weights.doubt * outlook.card * outlook.luck)
        length += share
    excess = length + 0.5 - rules.bonus_threshold
    score += rules.bonus_amount * 0.5 * (
        1 + excess / sqrtf(excess * excess + 0.01 + weights.bonus_spread * outlook.luck * 4)
    )
    return score if expedition.length else ramp(score, weights.doubt * outlook.card * outlook.luck)


cdef float gift(const Outlook* outlook, int card) noexcept nogil:
    """What discarding the card may give the opponent."""
    cdef const Table* table = outlook.table
    cdef const Expedition* theirs = &table.expeditions[1 - outlook.seat][color_of(card)]
    cdef float face = face_of(&table.rules, rank_of(card)) if rank_of(card) else outlook.card
    if table.deck_size < 3 or not can_play(table, 1 - outlook.seat, card):
        return 0
    if theirs.length == 0:
        return outlook.weights.gift_unopened * face * 2 * outlook.luck
    return outlook.weights.gift * face * (1 + count_of(theirs.cards, 0))


cdef int best_lay(const Outlook* outlook, const CView* view) noexcept nogil:
    cdef const Weights* weights = outlook.weights
    cdef Expedition before, after
    cdef CardSet rest
    cdef int slot, card, color, rank, best = 1
    cdef float now, gain, most = -INFINITY, urge = weights.urge * outlook.card
    if outlook.backlog + weights.spare > outlook.turns:
        urge += weights.tempo * outlook.card
    for slot in range(view.table.rules.hand_size):
        card = view.hand.cards[slot]
        color, rank = color_of(card), rank_of(card)
        before, rest = view.table.expeditions[view.seat][color], outlook.hand[color] - one_of(rank)
        now = prospect(outlook, color, before, outlook.hand[color])
        gain = (prospect(outlook, color, before, rest) - now) * (1 - weights.regain)
        gain -= gift(outlook, card)
        if gain > most:
            most, best = gain, 2 * slot + 1
        if can_play(&view.table, view.seat, card):
            after = Expedition(
                before.cards + one_of(rank), before.length + 1, before.rank_sum + rank,
                rank + (rank != 0),
            )
            gain = prospect(outlook, color, after, rest) - now
            gain += urge if before.length else -weights.opening * outlook.card * outlook.luck
            if gain > most:
                most, best = gain, 2 * slot
    return best


cdef int best_draw(const Outlook* outlook) noexcept nogil:
    cdef const Table* table = outlook.table
    cdef const Weights* weights = outlook.weights
    cdef Expedition expedition
    cdef CardSet hand
    cdef int color, best = deck_action(table)
    cdef float gain, most = weights.take * outlook.card
    # A draw from a pile leaves the deck as it is, which buys half a turn.
    if outlook.backlog and outlook.backlog + weights.spare > outlook.turns:
        most -= weights.tempo * outlook.card
    for color in range(table.rules.n_colors):
        if can_take(table, color):
            expedition, hand = table.expeditions[outlook.seat][color], outlook.hand[color]
            gain = prospect(
                outlook, color, expedition, hand + one_of(rank_of(pile_top(table, color)))
            ) - prospect(outlook, color, expedition, hand)
            if gain > most:
                most, best = gain, deck_action(table) + 1 + color
    return best


cdef int best_action(const CView* view, const Weights* weights) noexcept nogil:
    cdef const Table* table = &view.table
    cdef Outlook outlook
    cdef int slot, card
    cdef float free
    outlook.weights, outlook.table, outlook.seat = weights, table, view.seat
    hand_sets(&view.hand, outlook.hand)
    unseen_sets(view, outlook.unseen)
    outlook.card = table.rules.min_rank + 0.5 * (table.rules.n_ranks - 1)
    outlook.turns = (table.deck_size - 1 + table.drawing) // 2
    outlook.backlog = 0
    for slot in range(table.rules.hand_size - table.drawing):
        card = view.hand.cards[slot]
        if table.expeditions[view.seat][color_of(card)].length:
            outlook.backlog += can_play(table, view.seat, card)
    free = max(outlook.turns - 0.5 * outlook.backlog, 0.0)
    outlook.luck = outlook.turns / <float>(table.deck_size + table.rules.hand_size)
    outlook.luck *= free / (free + weights.hurry)
    return best_draw(&outlook) if table.drawing else best_lay(&outlook, view)


cdef int checked_best_action(View view) except -1:
    if view is None or view.c.table.terminal or view.c.seat != view.c.table.mover:
        raise IllegalActionError("this seat is not to move")
    return best_action(&view.c, &WEIGHTS)


class HeuristicAgent(Agent):
    """Takes the action after which a rule-of-thumb estimate of its final margin is highest."""

    name = "heuristic"

    def decide(self, views):
        return [checked_best_action(view) for view in views]
