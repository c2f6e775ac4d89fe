"""The network's results, with the names and the language in which a reader meets them."""

from collections.abc import Mapping
from typing import Any

from latentia.messages import Language, say


class Subject:
    def __init__(self, results: Mapping[str, Any], lang: Language) -> None:
        self.results, self.lang, self.network = results, lang, results["network"]
        self.comparison = self.network["comparison"]
        self.has_bands = self.network["resamples"] > 1
        self.dropped = [n for n in self.network["predictors"] if n not in self.network["kept"]]
        self.profiles = [
            name or say("profile-number", lang, number=number, noun=results["analysis"])
            for number, name in enumerate(results["class_names"], 1)
        ]

    def say(self, code: str, /, **values: Any) -> str:
        return say(f"network-{code}", self.lang, noun=self.results["analysis"], **values)

    def label(self, variable: str) -> str:
        return self.results["data"]["labels"].get(variable) or variable

    def join(self, *sentences: str) -> str:
        """Chinese puts no space between sentences."""
        return ("" if self.lang == "zh" else " ").join(filter(None, sentences))
