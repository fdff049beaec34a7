"""A vendor's clauses in an overlay, as rules of their own.

The rules that check the document are applied with and without the overlay. A finding that only the overlay
gives is reported under the vendor's row, and no longer under the general rule.
"""

import re
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from wireproof.contract import Contract
from wireproof.contract.definition import Requirement, matches_any
from wireproof.reply import Reply
from wireproof.rules.registry import Finding, Findings, Rule
from wireproof.rules.view_tree import ViewTree
from wireproof.rules.views import Evidence, Head, SchemaCheck, Traffic
from wireproof.wire.exchange import Json


class _Reading:
    """One exchange, judged against one version of the document."""

    def __init__(self, reply: Reply, contract: Contract, tree: ViewTree) -> None:
        if request := reply.exchange.request:
            operation = contract.route(request.method, request.url)
        else:
            operation = contract.operations.get(contract.protocol.operation_shown(reply.json))
        self._traffic = Traffic.of(reply, contract, operation)
        self._views = dict(zip(tree.kinds, tree.views_of(self._traffic), strict=True))

    def applies(self, general: Rule) -> bool:
        view = self._views[general.view]
        return view is not None and (general.when is None or bool(general.when(view)))

    def findings(self, general: Rule) -> list[Finding]:
        results = general.check(self._views[general.view]) if self.applies(general) else ()
        return [result for result in results if isinstance(result, Finding)]

    def described(self, general: Rule) -> object:
        """The part of the document that a rule checks this exchange against."""
        reply, documented = self._traffic.reply, self._traffic.documented
        if not documented:
            return None
        if general.view is Head:
            return documented.headers.source, list(documented.content)
        schema = self._traffic.contract.event if reply.stream else documented.json_schema_for(reply.media)
        return schema.source if schema else None


class _Clauses:
    def __init__(self, contract: Contract, listed: dict[str, Rule]) -> None:
        self._contract = contract
        self.named = {
            clause: [listed[name] for name in names if name in listed]
            for clause, names in contract.clauses.items()
            if clause in contract.rules
        }
        self.sources = {clause: _with_claimants(named, listed) for clause, named in self.named.items()}
        definition = contract.definition
        documents = [*(overlay.document_before for overlay in definition.overlays), definition.document]
        self._versions = [_with_document(contract, document) for document in documents]
        self._tree = ViewTree(general.view for sources in self.sources.values() for general in sources)
        self._attributed: WeakKeyDictionary[Reply, dict[str, list[Finding]]] = WeakKeyDictionary()

    def _taken(self, reply: Reply) -> dict[str, list[Finding]]:
        """As `_attribute`, once for all the rules that ask about an exchange."""
        if reply not in self._attributed:
            self._attributed[reply] = self._attribute(reply)
        return self._attributed[reply]

    def _attribute(self, reply: Reply) -> dict[str, list[Finding]]:
        """The findings of each clause that applies to an exchange."""
        readings = [_Reading(reply, version, self._tree) for version in self._versions]
        taken: dict[str, list[Finding]] = {}
        for position, overlay in enumerate(self._contract.definition.overlays):
            before, after, final = readings[position], readings[position + 1], readings[-1]
            clauses = [clause for clause in overlay.clauses if self._applies(clause, before, after)]
            taken |= {clause: [] for clause in clauses}
            for general in dict.fromkeys(general for clause in clauses for general in self.sources[clause]):
                rows = [self._contract.rules[clause] for clause in clauses if general in self.sources[clause]]
                added = set(after.findings(general)) - set(before.findings(general))
                for finding in final.findings(general):
                    if finding in added and (owner := _owner(finding, rows)):
                        taken[owner.id].append(finding)
        return taken

    def _applies(self, clause: str, before: _Reading, after: _Reading) -> bool:
        """A clause is tested only by an exchange of which its overlay says something."""
        return any(
            after.applies(general) and after.described(general) != before.described(general)
            for general in self.named.get(clause, ())
        )

    def clause_rule(self, clause: str) -> Rule:
        def check(seen: Traffic) -> Findings:
            yield from self._taken(seen.reply)[clause]

        after = frozenset(blocker for general in self.named[clause] for blocker in general.after)
        return Rule(clause, Traffic, check, lambda seen: clause in self._taken(seen.reply), after)

    def without_taken_findings(self, general: Rule) -> Rule:
        def check(seen: Evidence) -> Findings:
            for result in general.check(seen):
                if not any(result in findings for findings in self._taken(seen.reply).values()):
                    yield result

        return replace(general, check=check)


def with_clauses(contract: Contract, listed: dict[str, Rule]) -> dict[str, Rule]:
    """These rules with one more for each clause. The general rules leave out what the clauses report."""
    if not contract.clauses:
        return listed
    clauses = _Clauses(contract, listed)
    generals = {general.id: general for sources in clauses.sources.values() for general in sources}
    narrowed = {name: clauses.without_taken_findings(general) for name, general in generals.items()}
    return listed | narrowed | {clause: clauses.clause_rule(clause) for clause in clauses.named}


def _with_document(contract: Contract, document: Json) -> Contract:
    return Contract(replace(contract.definition, document=document, vendor_document=None))


def _with_claimants(named: list[Rule], listed: dict[str, Rule]) -> list[Rule]:
    """A schema violation may be reported by another rule that claims its place, such as the one for usage."""
    if not any(general.view is SchemaCheck for general in named):
        return named
    return list(dict.fromkeys([*named, *(other for other in listed.values() if other.view is SchemaCheck)]))


def _owner(finding: Finding, rows: list[Requirement]) -> Requirement | None:
    """The row that claims a finding's place, or else the only row without claims, or else the one that names it."""
    place = re.sub(r"^(frame \d+ ?|header )", "", finding.at).lower()
    for row in rows:
        if matches_any(place, [glob.lower().removeprefix("header ") for glob in row.claims]):
            return row
    unclaiming = [row for row in rows if not row.claims]
    if len(unclaiming) == 1:
        return unclaiming[0]
    for step in reversed(place.split("/")):
        naming = [row for row in unclaiming if step in re.findall(r"[\w-]+", row.says.lower())]
        if len(naming) == 1:
            return naming[0]
    return None
