"""A check as JUnit XML, which CI systems display."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from huaslim.core.messages import printable
from huaslim.report.wording import figure
from huaslim.stress.status import StressResult


def junit_xml(stress: StressResult | None, gates: list[tuple[str, str, str]]) -> str:
    """`gates` are each a name, a status and a verdict. The file fails unless all pass."""
    cases = [(name, "pass" if state == "pass" else "fail", said) for name, state, said in gates]
    for each in (each for each in (stress.costs if stress else ()) if each.can_fail):
        drop = f"a drop of {figure(each)}"
        cases.append((f"{each.group}: {each.edit}", each.decision, drop))
    cases += [(group, "untested", "not tested") for group in (stress.not_tested if stress else ())]
    tags = {"pass": "system-out", "fail": "failure", "untested": "skipped"}
    states = Counter(state for _, state, _ in cases)
    counts = {"tests": len(cases), "failures": states["fail"], "skipped": states["untested"]}
    suite = Element("testsuite", {name: str(n) for name, n in counts.items()}, name="huaslim check")
    for name, state, message in cases:
        case = SubElement(suite, "testcase", classname="huaslim.check", name=printable(name))
        detail = SubElement(
            case, tags[state], {} if state == "pass" else {"message": printable(message)}
        )
        detail.text = printable(message)
    return _document(suite)


def joined_junit(documents: dict[str, str]) -> str:
    suites = Element("testsuites")
    for label, document in documents.items():
        suites.append(suite := fromstring(document))
        suite.set("name", printable(f"huaslim check: {label}"))
        for case in suite:  # GitLab shows this, and not the suite's name
            case.set("classname", printable(f"huaslim.check.{label}"))
    return _document(suites)


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'
