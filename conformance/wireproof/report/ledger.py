"""The ledgers for a reader: `wireproof rules`, `wireproof explain` and docs/rules.md."""

from itertools import groupby
from textwrap import fill

from wireproof.contract.profile import BUILT_IN, Requirement, load_definition

Rows = dict[str, dict[str, Requirement]]  # by id, then by profile


def load(profile: str | None) -> Rows:
    rows: Rows = {}
    for definition in map(load_definition, [profile] if profile else BUILT_IN):
        for row in definition.ledger:
            rows.setdefault(row.id, {})[definition.name] = row
    return dict(sorted(rows.items()))


def _levels(rows: dict[str, Requirement]) -> str:
    """Such as "must" where all three profiles agree, or "should (openai), must (square1, subq)"."""
    by_level = {row.level: [name for name in rows if rows[name].level == row.level] for row in rows.values()}
    if len(by_level) == 1 and len(rows) == len(BUILT_IN):
        return next(iter(by_level))
    return ", ".join(f"{level} ({', '.join(names)})" for level, names in by_level.items())


def listing(rows: Rows) -> str:
    rules = {name: own for name, own in rows.items() if next(iter(own.values())).is_rule}
    return "\n".join(f"{name:<34}{_levels(own)}: {next(iter(own.values())).says}" for name, own in rules.items())


def explanation(name: str, rows: dict[str, Requirement]) -> str:
    lines, first = [name], next(iter(rows.values()))
    for row in dict.fromkeys(rows.values()):
        profiles = ", ".join(profile for profile in rows if rows[profile] == row)
        lines += ["", f"{row.level} in {profiles}: {row.says}", f"Source: {row.source}: {row.place} ({row.basis})"]
    details = {
        "Why clients care": first.why,
        "How to fix it": first.fix,
        "Needs": first.needs,
        "Judged only when": first.when,
        "Checked by": ", ".join(first.rules),
        "Not checked": first.unseen,
    }
    lines += ["", *(f"{label}: {text}" for label, text in details.items() if text)]
    return "\n".join(fill(line, 100, subsequent_indent="  ") for line in lines)


def reference(rows: Rows) -> str:
    lines = ["# Rules", "", "`wireproof rules --markdown` writes this page from the ledgers in `spec/`."]
    lines.append(
        "A broken **must** fails the run and a broken **should** warns. `wireproof explain RULE` gives the source."
    )
    for subject, names in groupby(rows, key=lambda name: name.partition(".")[0]):
        lines += [
            "",
            f"## {subject}",
            "",
            "| Rule | Level | Requirement | Why clients care | Fix |",
            "|---|---|---|---|---|",
        ]
        for name in names:
            first = next(iter(rows[name].values()))
            variants = {row.says: profile for profile, row in reversed(rows[name].items())}
            says = " ".join(
                text if text == first.says else f"In {profile}: {text}" for text, profile in reversed(variants.items())
            )
            note = first.why or (
                f"Not checked. {first.unseen}" if first.unseen else f"Checked by {', '.join(first.rules)}."
            )
            lines.append(f"| `{name}` | {_levels(rows[name])} | {says} | {note} | {first.fix} |")
    return "\n".join(lines)
