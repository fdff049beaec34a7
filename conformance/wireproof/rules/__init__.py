"""Pure rules: `common/`, and one folder for each protocol's grammar and each vendor's clauses."""

from wireproof.discovery import import_all
from wireproof.rules.rulebook import Outcomes, Rulebook

__all__ = ["Outcomes", "Rulebook"]

import_all(__name__)  # importing a module registers its views and rules
