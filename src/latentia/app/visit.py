"""What one tab holds, and what each of its buttons does."""

from asyncio import CancelledError
from importlib.resources import as_file, files
from pathlib import PureWindowsPath
from typing import Any, Literal, get_args

from latentia.analyses import ANALYSES
from latentia.app import jobs
from latentia.app.form import (
    PREPARATION,
    READING,
    Form,
    analysis_fields,
    values_of,
    without_blank_rows,
)
from latentia.app.jobs import Conclusion, Dataset, Preview, Upload
from latentia.app.refusals import ANYWHERE, Refusal, placed
from latentia.app.worker import Worker, failure
from latentia.data.codebook.entry import Entry
from latentia.data.io.writing import table_bytes
from latentia.data.limits import check_file_size
from latentia.data.source import source_of
from latentia.messages import FileError, Finding, Language
from latentia.study.inspection import drafted_workbook
from latentia.study.options import Option
from latentia.study.registry import settings_class, settings_for
from latentia.study.settings import Settings
from latentia.study.study_file import read_study

Step = Literal["data", "prepare", "analyse", "compare", "interpret", "report"]
STEPS: tuple[Step, ...] = get_args(Step)


def names_option(analysis: str) -> Option:
    """The setting that takes the names of the classes or factors."""
    return next(one for one in settings_class(analysis).options().values() if one.kind == "names")


def naming_key(k: int | str) -> str:
    """Each K keeps its own names and reference class in the form."""
    return f"naming-{k}"


class Visit:
    """Results are replaced only once a job has succeeded, so a refusal or a cancel loses none."""

    def __init__(self, lang: Language) -> None:
        self.lang, self.analysis, self.worker = (
            lang,
            ANALYSES[0],
            Worker(self._report, jobs.__name__),
        )
        self.step: Step = "data"
        self.stages: dict[str, float] = {}
        self.refusals: list[Refusal] = []
        self.cancelled, self.fetched = False, ""
        self.form: Form = {}
        self.codebook: str | None = None  # the name of the uploaded one, which stated the entries
        self.entries: list[Entry] = []
        self._begin(None)

    async def act(self, action: str, argument: Any, typed: Form) -> None:
        """Take in what the page's fields hold, and do what the button asks."""
        self.form |= without_blank_rows(typed, self._fields.values())
        self.stages, self.cancelled, self.fetched = {}, False, ""
        self.refusals = self.refusals if action == "language" else []
        try:
            await getattr(self, f"_on_{action}")(argument)
        except CancelledError:
            self.cancelled = True
        except Exception as error:
            self._refuse(error, action)
        if self.step == "report" and not self.files:
            self.step = "interpret"

    @property
    def steps(self) -> list[Step]:
        """A single solution leaves nothing to compare."""
        single = not self.conclusion.exhibits.fit if self.conclusion else False
        return [step for step in STEPS if not (single and step == "compare")]

    def can_visit(self, step: Step) -> bool:
        needs = self.conclusion if step in STEPS[3:] else self.table
        return step == "data" or needs is not None

    @property
    def is_stale(self) -> bool:
        """Whether the form has changed since the results were computed."""
        return self._values() != self.ran

    def _begin(self, upload: Upload | None) -> None:
        self.upload, self.step, self.is_example = upload, "data", False
        self.sheets: list[str] = []
        self.table: Dataset | None = None
        self.preview: Preview | None = None
        self.conclusion: Conclusion | None = None
        self.ran: dict[str, Any] = {}
        self.suggested = 0
        self.files: dict[str, bytes] = {}
        self.drafts: dict[str, bytes] = {}

    async def _on_upload(self, upload: Upload) -> None:
        upload = upload._replace(name=PureWindowsPath(upload.name).name)
        # The same file again is a corrected one, for which the scales and variables still hold.
        if not (self.upload and self.upload.name == upload.name):
            self.form, self.codebook, self.entries = {}, None, []
        self._begin(upload)
        await self._read()

    async def _on_draft(self, _: None) -> None:
        await self._read()
        if self.table:
            settings = self.table.reading.model_copy(update={"lang": self.lang})
            content = await self.worker.call(drafted_workbook, self.table.frame, settings)
            self.drafts, self.fetched = {jobs.CODEBOOK: content}, jobs.CODEBOOK

    async def _on_codebook(self, upload: Upload) -> None:
        """Only its entries are kept, so no setting ever names a file of the server's."""
        if self.table:
            upload = upload._replace(name=PureWindowsPath(upload.name).name)
            header = self.table.frame.iloc[:0]
            self.entries = await self.worker.call(jobs.read_entries, upload, header)
            self.codebook = upload.name
            await self._read()

    async def _on_forget(self, _: None) -> None:
        self.codebook, self.entries = None, []
        await self._read()

    async def _on_oversize(self, size: int) -> None:
        check_file_size(size)

    async def _on_unsent(self, _: None) -> None:
        raise FileError("app-unsent")

    async def _on_example(self, _: None) -> None:
        with as_file(files("latentia") / "examples") as folder:
            study = read_study(folder / "nhanes.toml")
            path = folder / study.pop("data")
            self._begin(Upload(path.name, path.read_bytes()))
        self.codebook, self.entries = None, list(map(Entry.model_validate, study.pop("variables")))
        self.analysis, self.form, self.is_example = study.pop("analysis"), study, True
        await self._read()

    async def _on_language(self, lang: Language) -> None:
        self.lang = lang
        if self.step in STEPS[3:]:
            await self._on_go(self.step)

    async def _on_analysis(self, analysis: str) -> None:
        """The chosen variables carry over. The other options differ in meaning or default."""
        for name in self.analysis, analysis:  # a variable of one may be an option of the other
            for key, option in analysis_fields(name).items():
                if option.group != "variables":
                    self.form.pop(key, None)
        self.analysis = analysis

    async def _on_go(self, step: Step) -> None:
        """Bring all that the step shows up to date."""
        if step in STEPS[3:]:
            await self._conclude()
        elif step != "data" or self.step == "data":
            await self._read()
        if step == "analyse" and self.table:
            self.step = "prepare"  # where a refusal of the preview belongs
            await self._preview()
        if step == "report" and self.conclusion and not self.files:
            self.files = await self.worker.call(jobs.save, self.conclusion.results, self.upload)
        self.step = step if self.can_visit(step) else self.step

    async def _on_run(self, _: None) -> None:
        values = self._values()
        is_rerun = self.ran.get("analysis") == self.analysis
        settings = settings_for(values | (self._paper if is_rerun else {}) | {"lang": self.lang})
        if self.table:
            found = await self.worker.call(jobs.analyse, self.table.frame, settings)
            self.conclusion, self.ran, self.files = found, values, {}
            self.suggested, self.step = found.chosen, self.steps[3]
            # Names describe the classes of one fit, and could mislabel those of the next.
            spent = naming_key(""), "sliders"
            self.form = {k: v for k, v in self.form.items() if not k.startswith(spent)}

    async def _on_choose(self, k: str) -> None:
        await self._conclude(int(k))

    async def _on_style(self, style: str) -> None:
        await self._conclude(paper={"style": style})
        await self._on_go("report")

    async def _on_move(self, key: str) -> None:
        """Into the manuscript or out of it. Moving back undoes the first move."""
        if last := self.conclusion:
            lists = ["in_manuscript", "in_supplement"]
            to, back = reversed(lists) if last.exhibits.placed[key].is_in else lists
            changed = back if key in getattr(last.settings, back) else to
            await self._conclude(
                paper={changed: sorted({*getattr(last.settings, changed)} ^ {key})}
            )
            await self._on_go("report")

    async def _on_export(self, kind: Literal["xlsx", "sav"]) -> None:
        if self.conclusion:
            self._report("stage-documents", 0, 1)
            scores, name = self.conclusion.results.scores, f"scores.{kind}"
            self.files[name], self.fetched = await self.worker.call(table_bytes, scores, kind), name

    async def _read(self) -> None:
        reading = self._checked(READING)
        if self.upload and not (self.table and self.table.reading == reading):
            self.table = await self.worker.call(jobs.read, self.upload, reading)
            self._note_sheets(*source_of(self.table.frame).findings)

    async def _preview(self) -> None:
        settings = self._checked(READING | PREPARATION)
        if self.table and not (self.preview and self.preview.settings == settings):
            self.preview = await self.worker.call(jobs.preview, self.table.frame, settings)

    async def _conclude(self, k: int | None = None, paper: dict[str, Any] | None = None) -> None:
        if not (last := self.conclusion):
            return
        values: dict[str, Any] = self.ran | self._paper | (paper or {}) | {"lang": self.lang}
        if choose := k or getattr(last.settings, "choose", None):
            values["choose"] = choose
        # A sparse solution may have fewer factors than were chosen, and names are for those.
        k = k or last.chosen
        naming = self.form.get(naming_key(k), {})
        if any(names := naming.get("class_names", [])):
            values |= {"choose": k, names_option(values["analysis"]).name: names}
        if reference := naming.get("reference"):
            values["reference"] = reference
        if (settings := settings_for(values)) != last.settings:
            sketches = last.exhibits.sketches if settings.lang == last.settings.lang else {}
            self.conclusion = await self.worker.call(jobs.conclude, last.study, settings, sketches)
            self.files = {}

    @property
    def _paper(self) -> dict[str, Any]:
        """What was chosen for the manuscript."""
        if not (last := self.conclusion):
            return {}
        return last.settings.model_dump(include={"style", "in_manuscript", "in_supplement"})

    @property
    def _fields(self) -> dict[str, Option]:
        return READING | PREPARATION | analysis_fields(self.analysis)

    def _values(self) -> dict[str, Any]:
        head = {"analysis": self.analysis, "data": self.upload and self.upload.name}
        return head | self._stated(self._fields)

    def _checked(self, fields: dict[str, Option]) -> Settings:
        return Settings.checked(self._stated(fields) | {"analysis": "inspect"})

    def _stated(self, fields: dict[str, Option]) -> dict[str, Any]:
        return values_of(self.form, fields.values()) | {"variables": self.entries}

    def _refuse(self, error: Exception, action: str) -> None:
        """Show the step of the field that mends the error."""
        fields, refusal = analysis_fields(self.analysis), failure(error)
        steps: dict[str, Step] = dict.fromkeys(("file", "codebook", *READING), "data")
        steps |= dict.fromkeys(PREPARATION if self.table else (), "prepare")
        steps |= dict.fromkeys(fields if action == "run" else (), "analyse")
        options = self.conclusion.settings.options() if self.conclusion else {}
        steps |= {key: "interpret" for key, option in options.items() if option.kind == "names"}
        fault = refusal.finding.code in ("app-failed", "app-crashed", "cli-out-of-memory")
        first = next((key for key, option in fields.items() if option.required), ANYWHERE)
        usual = {"data": "file", "analyse": first}.get(self.step, ANYWHERE)
        usual = "codebook" if action == "codebook" else usual
        self.refusals = placed(refusal, steps, self.form, ANYWHERE if fault else usual)
        self.step = steps.get(self.refusals[0].field, self.step)
        self._note_sheets(refusal.finding)

    def _note_sheets(self, *findings: Finding) -> None:
        """A workbook's sheets are known from what the reader says about them."""
        for finding in findings:
            if finding.code == "read-sheet-chosen":
                self.sheets = [finding.values["sheet"], *finding.values["others"]]
            self.sheets = finding.values.get("sheets", self.sheets)

    def _report(self, stage: str, done: int, total: int) -> None:
        self.stages = self.stages | {stage: done / max(total, 1)}
