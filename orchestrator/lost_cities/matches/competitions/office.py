"""The competitions, put together. Every server runs all of their duties."""

from lost_cities.matches.competitions.desk import Desk
from lost_cities.matches.competitions.director import Director
from lost_cities.matches.competitions.ladder import Ladder
from lost_cities.matches.competitions.ladder_rounds import LadderRounds
from lost_cities.matches.competitions.luck import LuckKeeper
from lost_cities.matches.competitions.rater import Rater
from lost_cities.matches.competitions.reports import Reports
from lost_cities.matches.competitions.scorekeeper import Scorekeeper
from lost_cities.matches.competitions.tournaments import Tournaments


class Office:
    def __init__(self, desk: Desk) -> None:
        scorekeeper = Scorekeeper(desk)
        self.reports = Reports(desk)
        self.tournaments = Tournaments(desk, scorekeeper)
        self.ladder = Ladder(desk)
        self.duties = [
            scorekeeper.run,
            Director(desk, scorekeeper).run,
            LuckKeeper(desk).run,
            LadderRounds(desk).run,
            Rater(desk).run,
        ]
