"""Importing every module of a package, so that each registers what it declares."""

import pkgutil
import sys
from importlib import import_module


def import_all(package: str) -> None:
    for module in pkgutil.walk_packages(sys.modules[package].__path__, f"{package}."):
        import_module(module.name)
