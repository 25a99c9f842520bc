"""A program's result, as data and as text."""

import json
from typing import Any, TypeVar

Kind = TypeVar("Kind", bound="Report")


class Report(dict[str, Any]):
    text = ""

    @classmethod
    def of(cls: type[Kind], details: str, text: str) -> Kind:
        report = cls(json.loads(details))
        report.text = text.rstrip()
        return report

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text
