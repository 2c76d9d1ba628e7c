from lost_cities_engine.game.state import GameState

def random_playouts(state: GameState, count: int, seed: int) -> tuple[int, int]:
    """Finish the game `count` times, each with the deck reshuffled and random actions.

    Returns the sum of seat 0's margins and the number of actions taken.
    """
