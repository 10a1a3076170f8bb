"""`uncast list`"""

import dataclasses
import json

from uncast.cli.terminal import print_table


def show(model: str | None = None, /) -> None:
    """List the methods and recipes, or print a model's card.

    Args:
        model: A shipped model's name, or a model file.
    """
    from uncast.estimators import registry, shipped, statistical
    from uncast.training import recipe

    if model:
        card = dataclasses.asdict(registry.load_model(model).card)
        card["data"] = [{key: value for key, value in entry.items() if key != "ids"} for entry in card["data"]]
        print(json.dumps(card, indent=2, ensure_ascii=False))
        return
    rows = []
    for name, (description, estimator) in registry.METHODS.items():
        parameters = vars(estimator) if type(estimator).__module__ == statistical.__name__ else {}
        rows.append([name, description, ",".join(f"{key}={value:g}" for key, value in parameters.items())])
    print_table(["method", "what it is", "parameters"], rows, left=3)
    print("\nmodels: ", ", ".join(sorted(path.stem for path in shipped.FOLDER.glob("*.onnx"))))
    print("recipes:", ", ".join(recipe.names()))
