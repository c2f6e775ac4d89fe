"""What the page's buttons do. An action takes a project and returns the next."""

from latentia.app.actions import codebook, data, feeding, projects, results, scales, scoring, steps
from latentia.app.actions.base import Action

ACTIONS: dict[str, Action] = {
    "upload": projects.upload,
    "open": projects.open_unopened,
    "leave": projects.leave,
    "save": projects.save,
    "drop": projects.drop,
    "waive": projects.waive,
    "oversize-project": projects.oversize,
    "keep": data.keep,
    "afresh": data.afresh,
    "example": projects.example,
    "oversize": data.oversize,
    "unsent": data.unsent,
    "edit": codebook.edit,
    "apply": codebook.apply,
    "close": codebook.close,
    "undo": codebook.undo,
    "draft": codebook.draft,
    "codebook": codebook.codebook,
    "adopt": codebook.adopt,
    "forget": codebook.forget,
    "prune": codebook.prune,
    "accept-keys": scales.accept_keys,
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
# A row of the codebook that is still open is taken up, and not left behind.
PRECEDED_BY: dict[str, Action] = dict.fromkeys(
    ["go", "run", "edit", "draft", "codebook", "adopt", "save", "upload"], codebook.apply
)
# A file that is refused must stay on offer, for the options that mend its reading.
FOLLOWED_BY: dict[str, Action] = dict.fromkeys(["upload", "afresh", "example"], data.read)
FOLLOWED_BY |= dict.fromkeys(["forget", "prune", "open", "waive"], data.read)
