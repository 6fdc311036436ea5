"""Figures of a problem and its answers. Each draws on Matplotlib axes, and returns them."""

from msgl_cvx.plot.curves import comparison, convergence, response
from msgl_cvx.plot.frames import slider
from msgl_cvx.plot.plane import has_polygon, polygon

__all__ = ["comparison", "convergence", "has_polygon", "polygon", "response", "slider"]
