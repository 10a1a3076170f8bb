"""Score several methods and ways of training on one dataset."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from uncast.bench import methods, validation
from uncast.bench.scoring import Score
from uncast.datasets import Sample
from uncast.shoot.pool import open_pool


@dataclass(frozen=True)
class Comparison:
    samples: Sequence[Sample]
    report: Callable[[str, int, int], None]
    jobs: int | None = None
    cluster: str | None = None

    def of_methods(self, names: Sequence[str], local: bool | None = None) -> dict[str, list[Score]]:
        found = {name: methods.checked(name, local) for name in names}
        results: dict[str, list[Score]] = {name: [] for name in found}
        with open_pool(len(self.samples), self.jobs, self.cluster) as pool:
            for name, method in found.items():
                for score in validation.evaluate(method, self.samples, pool, local):
                    results[name].append(score)
                    self.report(name, len(results[name]), len(self.samples))
        return results

    def of_trainers(
        self, trainers: Mapping[str, validation.Trainer], folds: Sequence[validation.Fold], extra: Sequence[Sample] = ()
    ) -> dict[str, list[Score]]:
        """Each image is scored by a model that was trained on the other folds, and on `extra`."""
        results = {}
        # Locally one fold at a time, with every core: torch's random state belongs to the process.
        with open_pool(1, self.jobs, self.cluster) as pool:
            for name, trainer in trainers.items():
                scores = {score.sample.path: score for score in validation.cross_validate(trainer, folds, pool, extra)}
                results[name] = [scores[sample.path] for sample in self.samples]
        return results
