"""The works that draft manuscripts cite, and a record of those that a draft did cite."""

from dataclasses import dataclass, field
from typing import NamedTuple

from latentia.messages import Language, say


class Work(NamedTuple):
    """A journal article. Each author is written as "Surname, I. N."."""

    authors: str  # separated by semicolons
    year: int
    title: str
    journal: str

    def citation(self, lang: Language) -> str:
        """Such as "Lo et al., 2001"."""
        surnames = [author.partition(",")[0] for author in self.authors.split("; ")]
        code = f"report-cite-{min(len(surnames), 3)}"
        return say(code, lang, first=surnames[0], last=surnames[-1], year=self.year)

    def entry(self) -> str:
        """The line in a reference list, in APA style."""
        *others, last = self.authors.split("; ")
        authors = ", ".join([*others, f"& {last}"]) if others else last
        return f"{authors} ({self.year}). {self.title}. {self.journal}."


WORKS = {
    "asparouhov": Work(
        "Asparouhov, T.; Muthén, B.",
        2014,
        "Auxiliary variables in mixture modeling: Three-step approaches using Mplus",
        "Structural Equation Modeling, 21(3), 329–341",
    ),
    "bakk": Work(
        "Bakk, Z.; Vermunt, J. K.",
        2016,
        "Robustness of stepwise latent class modeling with continuous distal outcomes",
        "Structural Equation Modeling, 23(1), 20–31",
    ),
    "bolck": Work(
        "Bolck, A.; Croon, M.; Hagenaars, J.",
        2004,
        "Estimating latent structure models with categorical variables: "
        "One-step versus three-step estimators",
        "Political Analysis, 12(1), 3–27",
    ),
    "lo": Work(
        "Lo, Y.; Mendell, N. R.; Rubin, D. B.",
        2001,
        "Testing the number of components in a normal mixture",
        "Biometrika, 88(3), 767–778",
    ),
    "mclachlan": Work(
        "McLachlan, G. J.",
        1987,
        "On bootstrapping the likelihood ratio test statistic "
        "for the number of components in a normal mixture",
        "Applied Statistics, 36(3), 318–324",
    ),
    "nylund": Work(
        "Nylund, K. L.; Asparouhov, T.; Muthén, B. O.",
        2007,
        "Deciding on the number of classes in latent class analysis and growth mixture modeling: "
        "A Monte Carlo simulation study",
        "Structural Equation Modeling, 14(4), 535–569",
    ),
    "schwarz": Work(
        "Schwarz, G.",
        1978,
        "Estimating the dimension of a model",
        "The Annals of Statistics, 6(2), 461–464",
    ),
    "vermunt": Work(
        "Vermunt, J. K.",
        2010,
        "Latent class modeling with covariates: Two improved three-step approaches",
        "Political Analysis, 18(4), 450–469",
    ),
}


@dataclass
class Citations:
    """Fills fields such as ``{cite:lo}`` in the wording, and remembers what was cited."""

    lang: Language
    works: dict[str, Work] = field(default_factory=WORKS.copy)
    cited: set[str] = field(default_factory=set)

    def __format__(self, key: str) -> str:
        self.cited.add(key)
        return self.works[key].citation(self.lang)

    def entries(self) -> list[str]:
        """The reference list: what was cited and nothing else, in alphabetical order."""
        return sorted(self.works[key].entry() for key in self.cited)
