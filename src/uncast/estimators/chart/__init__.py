"""Find a 24-patch colour chart, and take the light from its greys."""

from uncast.estimators.chart.estimator import Chart, NoChart

__all__ = ["Chart", "NoChart"]
