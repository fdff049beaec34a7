"""junit.xml."""

from xml.etree import ElementTree as Xml

from wireproof.report.cases import cases_of
from wireproof.report.result import Report
from wireproof.report.text import line

_ELEMENTS = {"failed": "failure", "broken": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    cases = list(cases_of(report))
    totals = {"failures": "failed", "errors": "broken", "skipped": "skipped"}
    counts = {name: str(sum(case.status == status for case in cases)) for name, status in totals.items()}
    root = Xml.Element("testsuites")
    name = line(f"wireproof {report.run.profile}")
    suite = Xml.SubElement(root, "testsuite", counts, name=name, tests=str(len(cases)), timestamp=line(report.run.date))
    for case in cases:
        element = Xml.SubElement(suite, "testcase", classname=f"wireproof.{case.group}", name=case.name)
        if case.status in _ELEMENTS:
            Xml.SubElement(element, _ELEMENTS[case.status], message=case.message).text = case.details
        elif case.details:
            Xml.SubElement(element, "system-out").text = case.details
    Xml.indent(root)
    return Xml.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
