# One seat's knowledge of a game.

@cython.final
@cython.no_gc
cdef class View(_Game):
    """What one seat may know. It holds no hidden card, and never changes."""

    def __cinit__(self):
        self.table = &self.c.table

    def __eq__(self, other):
        return type(other) is View and other.to_bytes() == self.to_bytes()

    def __hash__(self):
        return hash(self.to_bytes())

    def __copy__(self):
        return self

    def __deepcopy__(self, _memo):
        return self

    @staticmethod
    def from_bytes(bytes data not None):
        rules, stall_rule = read_header(data, VIEW_TAG)
        cdef View view = View.__new__(View)
        cdef CRules numbers = c_rules(rules)
        cdef const uint8_t* private = <const uint8_t*>data + HEADER_SIZE
        cdef int index, moves_start = HEADER_SIZE + 1 + numbers.hand_size
        cdef const uint8_t* moves = <const uint8_t*>data + moves_start
        if len(data) < moves_start or private[0] > 1:
            raise InputError("corrupt view: no seat and hand")
        view.rules, view.c.seat = rules, private[0]
        set_table(view.table, &numbers, stall_rule)
        view.reserve(len(data) - moves_start)
        for index in range(len(data) - moves_start):
            if not move_is_possible(view.table, moves[index]):
                raise InputError(f"corrupt view: action {index} is not possible")
            view.log[index] = make_move(view.table, moves[index])
            view.version += 1
        fill_hand(&view.c.hand, private + 1, cards_held(view.table, view.c.seat))
        if not hand_is_possible(&view.c):
            raise InputError("corrupt view: the hand does not fit the moves")
        return view

    def to_bytes(self):
        cdef uint8_t private[1 + MAX_HAND]
        private[0] = self.c.seat
        memcpy(&private[1], self.c.hand.cards, MAX_HAND)
        return write_game(self, VIEW_TAG, private, 1 + self.table.rules.hand_size)

    @property
    def seat(self):
        return self.c.seat

    @property
    def my_turn(self):
        return self.c.seat == self.table.mover and not self.table.terminal

    @property
    def hand(self):
        return card_tuple(self.c.hand.cards, cards_held(self.table, self.c.seat))

    @property
    def my_expeditions(self):
        return self.expeditions(self.c.seat)

    @property
    def opponent_expeditions(self):
        return self.expeditions(1 - self.c.seat)

    @property
    def my_score(self):
        return seat_score(self.table, self.c.seat)

    @property
    def opponent_score(self):
        return seat_score(self.table, 1 - self.c.seat)

    @property
    def opponent_known(self):
        return self.known_cards(1 - self.c.seat)

    @property
    def unseen(self):
        cdef CardSet sets[MAX_COLORS]
        unseen_sets(&self.c, sets)
        return set_tuple(sets, self.table.rules.n_colors)

    def legal_actions(self):
        return action_ids(self.table, &self.c.hand) if self.c.seat == self.table.mover else []

    def actions(self):
        return [self.action(action) for action in self.legal_actions()]

    def action(self, action):
        cdef int checked = own_action(&self.c, action)
        cdef int move = move_of(self.table, &self.c.hand, checked)
        # Action's own constructor is Python code, and so is slower.
        return tuple.__new__(Action, (checked,) + kind_and_card(move, self.table.drawing))

    def can_play(self, card):
        return can_play(self.table, self.c.seat, card_byte(card))

    def play(self, card):
        return 2 * held_slot(self, card)

    def discard(self, card):
        return 2 * held_slot(self, card) + 1

    def draw_deck(self):
        return deck_action(self.table)

    def draw_pile(self, int color):
        if not 0 <= color < self.table.rules.n_colors:
            raise IllegalActionError(f"there is no pile of colour {color}")
        return deck_action(self.table) + 1 + color

    def after(self, action):
        cdef int move = move_of(self.table, &self.c.hand, own_action(&self.c, action))
        if self.table.drawing:
            raise InputError("only a play or a discard can be looked past; for a draw, use sample")
        cdef View view = View.__new__(View)
        view.c = self.c
        view.copy_past(self)
        remove_card(&view.c.hand, move & CARD_BITS)
        view.log[view.version] = make_move(view.table, move)
        view.version += 1
        return view

    def sample(self, seed=None):
        cdef GameState state = GameState.__new__(GameState)
        cdef uint64_t rng = checked_seed(seed)
        sample_state(&self.c, &state.c, &rng)
        state.copy_past(self)
        invent_past(state, &rng)
        return state


cdef int own_action(const CView* view, action) except -1:
    if view.seat != view.table.mover:
        raise IllegalActionError("it is the other seat's turn")
    return checked_action(&view.table, &view.hand, action)


cdef int held_slot(View view, card) except -1:
    cdef int slot = slot_of(&view.c.hand, card_byte(card))
    if slot < 0:
        raise IllegalActionError(f"{view.rules.card_name(Card(*card))} is not in the hand")
    return slot


cdef int unknown_cards(const Table* table, int seat, const Hand* hand, uint8_t* out) noexcept:
    """List the cards of the hand that the other seat does not know of."""
    cdef CardSet sets[MAX_COLORS]
    cdef int color
    hand_sets(hand, sets)
    for color in range(MAX_COLORS):
        sets[color] -= table.known[seat][color]
    return list_cards(sets, table.rules.n_colors, out)


cdef void invent_past(GameState state, uint64_t* rng) noexcept:
    """Fill the drawn part of `order`, so that a sampled state can be popped and stored.

    Going back through the game, each deck draw gives up some card that was not publicly known.
    """
    cdef CState past = state.c
    cdef uint8_t cards[MAX_HAND]
    cdef int index, seat, count
    for index in range(state.version - 1, -1, -1):
        if index & 1 and not state.log[index].move:
            seat = (index >> 1) & 1
            count = unknown_cards(&past.table, seat, &past.hands[seat], cards)
            (deck_of(&past) - 1)[0] = cards[random_below(rng, count)]
        pop_action(&past, state.log[index])
    for index in range(2 * past.table.rules.hand_size):
        past.order[index] = past.hands[index & 1].cards[index >> 1]
    memcpy(state.c.order, past.order, MAX_CARDS)


cdef bint move_is_possible(const Table* table, int move) noexcept:
    cdef uint8_t known[MAX_HAND]
    cdef int card = move & CARD_BITS, color = color_of(card), seat = table.mover
    if table.terminal:
        return False
    if table.drawing:
        return not move or (can_take(table, color) and move == pile_top(table, color) | PILE)
    if not (move & PILE or can_play(table, seat, card)):
        return False
    if count_of(table.known[seat][color], rank_of(card)):
        return True
    # A hand that is wholly known has no hidden card to lay; that takes many pile draws.
    return count_of(table.hidden[color], rank_of(card)) and (
        pile_draws(table) < table.rules.hand_size
        or list_cards(table.known[seat], table.rules.n_colors, known) < table.rules.hand_size
    )


cdef inline int pile_draws(const Table* table) noexcept:
    return table.turn_count - (table.n_cards - 2 * table.rules.hand_size - table.deck_size)


cdef bint hand_is_possible(const CView* view) noexcept:
    """The hand has every card that it is known to have, and its others are hidden ones."""
    cdef const Table* table = &view.table
    cdef CardSet sets[MAX_COLORS]
    cdef uint8_t known[MAX_HAND]
    cdef int color
    for color in range(MAX_COLORS):
        sets[color] = table.hidden[color] + table.known[view.seat][color]
    if not take_cards(sets, view.hand.cards, cards_held(table, view.seat)):
        return False
    hand_sets(&view.hand, sets)
    return take_cards(sets, known, list_cards(table.known[view.seat], MAX_COLORS, known))
