"""What the page's buttons do. An action takes a project and returns the next."""

from latentia.app.actions import data, feeding, results, scoring, steps
from latentia.app.actions.base import Action

ACTIONS: dict[str, Action] = {
    "upload": data.upload,
    "keep": data.keep,
    "afresh": data.afresh,
    "example": data.example,
    "oversize": data.oversize,
    "unsent": data.unsent,
    "draft": data.draft,
    "codebook": data.codebook,
    "forget": data.forget,
    "go": steps.go,
    "language": steps.language,
    "analysis": steps.analysis,
    "run": results.run,
    "revert": results.revert,
    "choose": results.choose,
    "style": results.style,
    "move": results.move,
    "export": results.export,
    "feed": feeding.feed,
    "unfeed": feeding.unfeed,
    "newcomers": scoring.upload,
    "score-newcomers": scoring.score,
    "export-newcomers": scoring.export,
    "close-newcomers": scoring.close,
}
# A file that is refused must stay on offer, for the options that mend its reading.
FOLLOWED_BY: dict[str, Action] = dict.fromkeys(["upload", "afresh", "example"], data.read)
