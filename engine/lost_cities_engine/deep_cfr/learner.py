"""Deep CFR, one iteration at a time: play, work out the regrets, fit the networks."""

from collections import Counter
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from lost_cities_engine.deep_cfr import losses, networks
from lost_cities_engine.deep_cfr.config import Config, Schedule
from lost_cities_engine.deep_cfr.experience import Collector
from lost_cities_engine.deep_cfr.networks import Network
from lost_cities_engine.deep_cfr.optimizer import Soap
from lost_cities_engine.deep_cfr.reservoir import Reservoir
from lost_cities_engine.deep_cfr.samples import Samples
from lost_cities_engine.deep_cfr.team import Team
from lost_cities_engine.deep_cfr.traversal import Traversal
from lost_cities_engine.game.errors import InputError
from lost_cities_engine.policy.features import stake
from lost_cities_engine.policy.file import PolicyFile, Weights

DECISIONS = 32  # that each game advances in an iteration
FITS = 8  # gradient steps an iteration, which between them see half of the decisions
AVERAGING = 0.04  # the share of a run that the averaged weights remember


class Learner(nn.Module):
    """`actor` is the advantage network. With a `rival`, it learns to beat that policy alone."""

    def __init__(
        self,
        config: Config,
        team: Team,
        start: PolicyFile | None = None,
        rival: PolicyFile | None = None,
        first_iteration: int = 0,
        progress: float = 0.0,
    ) -> None:
        super().__init__()
        self.config, self._team, self.iteration = config, team, first_iteration
        self._progress = progress
        self._from_nothing, self._responding = start is None, rival is not None
        if start is None:
            weights = networks.fresh_weights(
                config.rules[0], config.width, config.blocks, config.seed
            )
        else:
            weights = start.policy.weights, start.critic.weights
        if rival is not None:  # the critic's last input is about to mean something else
            unflagged = weights[1]["input"].copy()
            unflagged[-1] = 0
            weights = weights[0], {**weights[1], "input": unflagged}
        self.actor, self.critic = map(Network, weights)
        self.mean_actor, self.mean_critic = map(Network, weights)
        self.regret_optimizer = Soap(self.actor.parameters())
        self.polish_optimizer = Soap(self.actor.parameters())
        self.critic_optimizer = Soap(self.critic.parameters(), pace=2.0)
        remembered = config.rules if progress < 1 - config.polish else ()
        size = -(-config.reservoir // len(config.rules))
        self.reservoirs = nn.ModuleList(Reservoir(rules, size) for rules in remembered)
        self.to(team.device)

        entropy = np.random.SeedSequence([config.seed, team.rank, first_iteration])
        own_seed, *seeds = entropy.generate_state(1 + len(config.rules), np.uint64).tolist()
        self._rng = torch.Generator().manual_seed(own_seed)
        frozen = None if rival is None else Network(rival.policy.weights).to(team.device)
        self._collectors = [
            Collector(Traversal(rules, config.games, DECISIONS, seed), team.device, frozen)
            for rules, seed in zip(config.rules, seeds, strict=True)
        ]

    def iterate(self, progress: float) -> Counter[str]:
        """Learn from one stretch of play; the rule sets take turns. Return this rank's totals."""
        config, turn = self.config, self.iteration % len(self._collectors)
        now = Schedule.at(config, progress, self._from_nothing)
        collector = self._collectors[turn]
        collector.traversal.beginners = 0 if self._responding else now.beginners
        samples = collector.collect(
            self.actor, self.critic, now.exploration, config.trace, now.refund
        )
        if not now.polishing:
            self._reservoirs()[turn].add(samples, self._rng)
        for batch, weights in samples.batches(
            FITS, config.games * DECISIONS // FITS // 2, self._rng
        ):
            self._fit(batch, weights, now)
        self._average(1.0 if self.iteration == 0 else (progress - self._progress) / AVERAGING)
        self.iteration, self._progress = self.iteration + 1, progress
        played = collector.traversal
        return Counter(
            decisions=len(samples.actions),
            games=played.games,
            turns=played.turns,
            expeditions=played.expeditions,
            handshakes=played.handshakes,
            squared_error=round(float(samples.residuals.square().sum()) * stake(played.rules) ** 2),
        )

    def fit_strategy(self) -> Weights:
        """The strategy network: the average of every policy so far, which is CFR's answer.

        This ends the regret stage, and frees the reservoirs.
        """
        strategy = deepcopy(self.mean_actor)
        optimizer = Soap(strategy.parameters()).to(self._team.device)
        kind = networks.fastest_type(self._team.device)
        filled = [reservoir for reservoir in self._reservoirs() if reservoir.iterations]
        steps = min(2 * self.iteration, 2000) if filled else 0
        for step in range(steps):
            reservoir = filled[step % len(filled)]
            rows, cells, policy = reservoir.draw(2 * self.config.games, self._rng)
            loss = losses.imitation_loss(strategy, reservoir.rules, rows.to(kind), cells, policy)
            rate = self.config.learning_rate[0] * (1 - step / steps)
            self._descend(rate, (optimizer, loss.mean()))
        del self.reservoirs[:]
        return strategy.export()

    def _fit(self, batch: Samples, weights: Tensor, now: Schedule) -> None:
        if now.polishing:
            optimizer = self.polish_optimizer
            actor_loss = losses.polish_loss(self.actor, batch, now.temperature)
        else:
            optimizer = self.regret_optimizer
            actor_loss = losses.regret_loss(self.actor, batch, self.config.regret_mass)
        actor_loss = actor_loss * (batch.traversing if self._responding else batch.learning)
        critic_loss = losses.critic_loss(self.critic, batch)
        self._descend(
            now.learning_rate,
            (optimizer, actor_loss @ weights),
            (self.critic_optimizer, critic_loss @ weights),
        )

    def _descend(self, rate: float, *goals: tuple[Soap, Tensor]) -> None:
        """One step for each optimizer, on its loss summed over the ranks in one exchange."""
        weights = [weight for optimizer, _ in goals for weight in optimizer.weights]
        gradients = torch.autograd.grad([loss for _, loss in goals], weights)
        total = self._team.add_up(torch.cat([gradient.flatten() for gradient in gradients]))
        if not total.sum().isfinite():
            raise InputError("the training has diverged; lower its learning_rate")
        parts = iter(torch.split(total, [weight.numel() for weight in weights]))
        for optimizer, _ in goals:
            optimizer.step([next(parts).view_as(weight) for weight in optimizer.weights], rate)

    @torch.no_grad()
    def _average(self, share: float) -> None:
        for mean, latest in ((self.mean_actor, self.actor), (self.mean_critic, self.critic)):
            for old, new in zip(mean.parameters(), latest.parameters(), strict=True):
                old.lerp_(new, min(share, 1.0))

    def _reservoirs(self) -> list[Reservoir]:
        return [module for module in self.reservoirs if isinstance(module, Reservoir)]
