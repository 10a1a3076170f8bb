"""The `uncast` command. Verbs import what they need when they run, so that `--help` is instant."""

from uncast.cli.app import main, run

__all__ = ["main", "run"]
