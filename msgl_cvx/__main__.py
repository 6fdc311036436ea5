"""``python -m msgl_cvx`` is ``msgl-cvx``."""

from msgl_cvx.cli import main

main(prog_name="msgl-cvx")
