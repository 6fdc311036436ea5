"""The options that say what a user's file holds."""

from pathlib import Path

import click

from msgl_cvx.cli.common import options

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _one_character(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(value or "", value)
    if character is not None and (len(character) != 1 or character in '"\r\n'):
        raise click.BadParameter("give one character, 'tab' or 'space'")
    return character


level_option = click.option(
    "--level", type=click.Choice(["strict", "standard", "loose"]), default="standard"
)
plot_option = click.option("--plot", type=OUTPUT, help="Draw a figure: .png, .svg or .pdf.")

table_options = options(
    click.option("--label", metavar="COLUMN", help="The class column's name, or number from 1."),
    click.option("--delimiter", callback=_one_character, help="A character, 'tab' or 'space'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--encoding", default="utf-8-sig", help="A text file's encoding."),
    click.option("--sheet", help="A spreadsheet's sheet."),
)

problem_options = options(
    click.argument("file", type=FILE),
    click.option(
        "--equation", type=click.Choice([5, 6, 9, 29]), help="Which program.  [default: 9]"
    ),
    click.option("--degree", type=int, help="The degree P.  [default: 3]"),
    click.option("--mu", type=float, help="The multiple of I that is added.  [default: 1e-8]"),
    click.option("--box", type=float, help="a, for Eq. 29.  [default: 100]"),
    click.option("--nullity", type=int, help="The number of zero eigenvalues, if it is in doubt."),
    click.option(
        "--scale",
        type=click.Choice(["paper", "none"]),
        help="How to scale features.  [default: paper for a table, none for a bundle]",
    ),
    click.option(
        "--matrix",
        type=click.Choice(["laplacian", "adjacency", "features"]),
        help="FILE is one matrix of this kind; give --signal or --labels too.",
    ),
    click.option("--signal", type=FILE, help="A file with the numeric signal."),
    click.option("--labels", type=FILE, help="A file with each node's class."),
    table_options,
)

spectrum_options = options(
    click.option(
        "--spectrum",
        type=click.Choice(["exact", "lanczos"]),
        help="lanczos estimates the spectrum of a large sparse matrix.  [default: exact]",
    ),
    click.option("--probes", type=int, help="Random vectors for lanczos."),
    click.option("--steps", type=int, help="Products with the matrix for each probe."),
    click.option("--seed", type=int, help="The probes' seed.  [default: 0]"),
)
