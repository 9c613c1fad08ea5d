"""leafgauge models"""

from leafgauge.cli.terminal import say


def models() -> None:
    """List the bundled models, with their classes, accuracy and limits."""
    from leafgauge.model_folder.catalog import bundled_models
    from leafgauge.model_folder.config import CARD_FILE, read_config

    for name, folder in bundled_models().items():
        config = read_config(folder)
        lines = {
            "crop": config.crop,
            "kind": config.kind,
            "classes": ", ".join(config.class_table.names[1:]),
            "accuracy": config.accuracy_line,
            "limits": config.limits,
            **({"note": config.caveat} if config.caveat else {}),
            "card": folder / CARD_FILE,
        }
        say(name)
        for label, text in lines.items():
            say(f"  {label:<9} {text}")
