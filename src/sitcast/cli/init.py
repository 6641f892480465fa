"""`sitcast init`."""


def init() -> None:
    """Print a starter config, with every setting explained.

    Example: sitcast init > sitcast.toml
    """
    from importlib.resources import files

    print(files("sitcast").joinpath("starter.toml").read_text("utf-8"), end="")
