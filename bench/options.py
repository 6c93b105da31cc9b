"""The flag by which each benchmark takes the delegate's options."""

import argparse


def key_and_value(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def add_delegate_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        dest="options",
        action="append",
        default=[],
        type=key_and_value,
        metavar="KEY=VALUE",
        help="a delegate option, such as allow_software=1",
    )
