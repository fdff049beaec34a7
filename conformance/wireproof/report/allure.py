"""Allure results from the command, through the library that allure-pytest writes with."""

import time
from uuid import uuid4

from allure_commons.logger import AllureFileLogger
from allure_commons.model2 import Attachment, Label, StatusDetails, TestResult

from wireproof.report.cases import cases_of
from wireproof.report.result import Exhibit, Report
from wireproof.report.text import block, line


def transcript(exhibit: Exhibit) -> str:
    frames = "\n".join(f"frame {number}: {data}" for number, data in exhibit.frames.items())
    return block("\n\n".join(filter(None, [exhibit.curl, exhibit.request, exhibit.head, exhibit.body, frames])))


def write(report: Report, folder: str) -> None:
    logger, now = AllureFileLogger(folder), int(time.time() * 1000)
    for case in cases_of(report):
        name = line(f"{report.run.profile} {report.title} {case.name}")
        result = TestResult(name=case.name, fullName=name, historyId=name, uuid=str(uuid4()), start=now, stop=now)
        result.status, result.statusDetails = (case.status, StatusDetails(message=case.message, trace=case.details))
        result.labels = [Label("parentSuite", line(report.run.profile)), Label("suite", case.group)]
        if rule := case.rule:
            result.description = f"{rule.says}\n\n{rule.why} {rule.fix}"
            result.labels += [
                Label("severity", "critical" if rule.level == "must" else "minor"),
                Label("tag", rule.status),
            ]
            for index in dict.fromkeys(
                found.exhibit for found in rule.findings + rule.masked if found.exhibit is not None
            ):
                exhibit, file = report.exhibits[index], f"{uuid4()}-attachment.txt"
                logger.report_attached_data(transcript(exhibit), file)
                result.attachments.append(Attachment(line(exhibit.source), file, "text/plain"))
        logger.report_result(result)
