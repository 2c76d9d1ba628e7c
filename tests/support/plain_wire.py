"""Observations built the ordinary way, from the generated classes."""

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.wire.messages import card_to_wire, rules_to_wire
from lost_cities_engine import Kind


def plain_observation(view, session_id):
    rules = view.rules

    def cards(some):
        return [card_to_wire(rules, card) for card in some]

    def expeditions(seat):
        rows = zip(view.expeditions(seat), view.expedition_scores(seat), strict=True)
        return [
            pb.Expedition(color=color, cards=cards(row), current_score=score)
            for color, (row, score) in enumerate(rows)
        ]

    def action(id, kind, card):
        message = pb.Action(id=id, kind=kind, description=rules.describe(kind, card))
        if kind is Kind.DRAW_PILE:
            message.discard_color = card.color
        elif card:
            message.hand_slot = id // 2
            message.card.CopyFrom(card_to_wire(rules, card))
        return message

    legal = view.legal_actions()
    return pb.GameObservation(
        session_id=session_id,
        config=rules_to_wire(rules),
        state_version=view.version,
        observer_player=view.seat,
        current_player=view.current_player,
        phase=view.phase,
        hand=cards(view.hand),
        opponent_hand_size=view.cards_held(1 - view.seat),
        my_expeditions=expeditions(view.seat),
        opponent_expeditions=expeditions(1 - view.seat),
        discards=[
            pb.DiscardPile(color=color, cards=cards(pile), size=len(pile))
            for color, pile in enumerate(view.piles)
        ],
        deck_size=view.deck_size,
        pending_discarded_color=view.pending_color,
        legal_actions=pb.LegalActionSet(
            state_version=view.version,
            actions=[action(*offer) for offer in view.actions()],
            mask=[id in legal for id in range(rules.n_actions)],
            action_space_size=rules.n_actions,
            phase=view.phase,
        ),
        turn_count=view.turn_count,
        terminal=view.terminal,
        my_score=view.my_score,
        opponent_score=view.opponent_score,
        score_diff=view.my_score - view.opponent_score,
        opponent_known_cards=cards(view.opponent_known),
    )
