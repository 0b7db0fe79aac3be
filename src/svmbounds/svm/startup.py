"""Lets a program tell its user why a first run is slow."""

from .._core.jit import on_first_compile

__all__ = ["on_first_compile"]
