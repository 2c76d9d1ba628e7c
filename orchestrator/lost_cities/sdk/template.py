"""A Lost Cities bot. Try it with `lost-cities match THIS_FILE heuristic`."""

from lost_cities import Card, Phase, View


def bot(view: View) -> int:
    """Called twice a turn, to lay a card and then to draw. Returns a legal action's id."""
    if view.phase == Phase.DRAW:
        return view.draw_deck()

    def skipped(card: Card) -> int:
        """How many unseen or held cards playing this one would shut out."""
        rivals = (*view.hand, *view.unseen)
        return sum(view.can_play(c) and c.color == card.color and c < card for c in rivals)

    def worth(color: int) -> int:
        """The points in hand that this colour's expedition can still take."""
        return sum(view.rules.face(c) for c in view.hand if c.color == color and view.can_play(c))

    def promising(card: Card) -> bool:
        opened = bool(view.my_expeditions[card.color])
        return opened or worth(card.color) >= -0.8 * view.rules.expedition_penalty

    playable = [card for card in view.hand if view.can_play(card) and promising(card)]
    if playable:
        return view.play(min(playable, key=skipped))
    return view.discard(min(view.hand, key=lambda card: (view.can_play(card), card.rank)))
