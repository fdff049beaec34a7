"""How a custom profile asks less than the built-in one that it extends."""

from wireproof.contract import Contract, Contracts, load_contracts
from wireproof.report.result import qualified


def weakened_rules(contracts: Contracts) -> list[str]:
    """One sentence for each rule that the profile drops, lowers, or tests on fewer occasions."""
    if not (base_name := contracts.definition.extends):
        return []
    base = load_contracts(base_name)
    return [
        f"{qualified(protocol, rule)} of {base_name} {change}"
        for protocol, contract in contracts.by_protocol.items()
        for rule in base[protocol].rules
        if (change := _change(rule, base[protocol], contract))
    ]


def _change(rule: str, base: Contract, custom: Contract) -> str:
    was, now = base.rules[rule], custom.rules.get(rule)
    if now is None:
        return "is dropped"
    if was.level == "must" and now.level == "should":
        return "is lowered from must to should"
    if now.needs not in ("", was.needs) or (now.when and not was.when):
        return "is no longer required of every run"
    if now.model_scope not in ("", was.model_scope):
        return f"is now {now.model_scope}"
    if base.profile.answers.get(rule) != custom.profile.answers.get(rule):
        return "expects other answers"
    return ""
