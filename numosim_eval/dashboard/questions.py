"""What a project asks about its files, and what each answer does."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from numosim_eval.dashboard.drops import Drops
from numosim_eval.dashboard.outcome import Notice, Outcome, Work, button
from numosim_eval.errors import Choice, InputError
from numosim_eval.memo import memo
from numosim_eval.model.dataset import Dataset
from numosim_eval.project import home
from numosim_eval.project.agent_lists import agents_kept
from numosim_eval.project.contents import Entry, File
from numosim_eval.project.given import Given
from numosim_eval.project.intake import Progress, UnprovenError
from numosim_eval.project.project import Project
from numosim_eval.project.store import Upload
from numosim_eval.reading.checks import roles_that_fit
from numosim_eval.reading.matching import MismatchError
from numosim_eval.reading.options import ReadOptions
from numosim_eval.reading.roles import NoScoresError
from numosim_eval.reading.scores import NoLabelsError
from numosim_eval.reading.source import Source

USES = {
    "labels": "the labels",
    "stays": "the test stays",
    "training": "the training stays",
    "uninjected": "the stays without anomalies",
    "places": "the places",
    "people": "facts about the agents",
}


def correcting(project: Project, entry: Entry, options: ReadOptions, *, accept: bool = False) -> Work:
    def work(progress: Progress) -> Outcome:
        progress(f"Reading {entry.file.name} again")
        try:
            first = project.correct(entry, accept=accept, **vars(options))[0]
        except InputError:
            if project.problem(project.entry(entry)):  # it is asked under the drop zone
                return Outcome()
            raise
        leaves_out = options.unscored == "drop" and (entry.options.unscored != "drop" or not entry.column)
        outcome = Outcome(focus=first.id, test_set=first.id if leaves_out else 0, is_corrected=True)
        outcome.former_test_set = first.id if entry.options.unscored == "drop" != options.unscored else 0
        return outcome

    return work


def removing(project: Project, entry: Entry) -> Work:
    def work(progress: Progress) -> Outcome:
        project.remove(entry)
        undo = button("Undo", lambda progress: project.restore(entry))
        return Outcome(notices=[Notice(f"{entry.name} was removed.", (undo,), is_problem=False)])

    return work


def question_about(
    drops: Drops, project: Project, entry: Entry, problem: InputError, dataset: Dataset | None
) -> Notice:
    def again(choice: Choice) -> Work:
        is_accepted = choice.option == "accept"
        options = entry.options if is_accepted else entry.options.answered(choice.options)
        return correcting(project, entry, options, accept=is_accepted)

    contents, notice = project.contents, Notice.of(problem, again)
    is_misfit = isinstance(problem, MismatchError | UnprovenError) or "labels" in _roles_of(project, entry.file)
    text, answers = notice.text, list(notice.answers)
    if not entry.column and (roles := _roles_of(project, entry.file)):
        uses = [button(f"Use this file as {USES[role]}", partial(drops.use_as_part, role, entry)) for role in roles]
        if dataset and "labels" in roles:
            with suppress(InputError):
                agents_kept(dataset, project.loader, entry.file)
                uses.append(button("Use its agents as the test set", partial(_as_test_set, project, entry, dataset)))
        answers = [*uses, *answers] if isinstance(problem, NoScoresError) else [*answers, *uses]
        text = f"{entry.file.name} holds no scores. What is it for?" if isinstance(problem, NoScoresError) else text
    elif isinstance(problem, NoLabelsError):
        text = (
            f"{entry.file.name} has no labels of its own, and is kept until it has some. "
            "Drop its dataset's files or a file of labels here, or open their folder."
        )
        for other in {each.file.key: each for each in contents.detectors}.values():
            answers.append(button(f"Use the labels in {other.file.name}", partial(drops.use_as_part, "labels", other)))
    if "labels" in contents.parts and not entry.column and not isinstance(problem, NoScoresError) and is_misfit:
        answers.append(button("Open it in a project of its own", partial(drops.give_own_project, [entry])))
    answers.append(button("Remove this file", removing(project, entry)))
    return Notice(text, tuple(answers), key=f"file {entry.id}")


@memo(keep=64)
def _roles_of(project: Project, file: File) -> list[str]:
    with suppress(InputError):
        return roles_that_fit(project.store.source(file))
    return []


def _as_test_set(project: Project, entry: Entry, dataset: Dataset, progress: Progress) -> Outcome:
    id = project.add_agent_list(entry.file, dataset)
    project.purge([entry.id])
    return Outcome(test_set=id)


def remove_list(project: Project, id: int, dataset: Dataset, progress: Progress) -> Outcome:
    if (file := project.contents.agent_lists.get(id)) is None:  # another tab was first
        return Outcome()
    copy = Upload(file.name, project.store.source(file).path.read_bytes(), file.saved_as)
    project.remove_agent_list(id)
    undo = button("Undo", lambda progress: Outcome(test_set=project.add_agent_list(project.store.keep(copy), dataset)))
    return Outcome(former_test_set=id, notices=[Notice(f"{file.name} was removed.", (undo,), is_problem=False)])


def newer_versions(project: Project) -> list[Notice]:
    """One for each path that has been written to since the last detector that was read from it."""
    latest: dict[Path, tuple[Entry, bool]] = {}
    for entry in project.contents.entries.values():
        if project.folder and (noted := home.source_of(project.folder, entry.file)):
            is_sibling = noted[0] in latest and latest[noted[0]][0].file == entry.file
            latest[noted[0]] = latest[noted[0]] if is_sibling and entry.removed else (entry, noted[1])
    return [
        _newer_version(project, e, Source.of(path))
        for path, (e, changed) in latest.items()
        if changed and not e.removed
    ]


def _newer_version(project: Project, entry: Entry, source: Source) -> Notice:
    def ignore(progress: Progress) -> None:
        home.remember_source(project.folder, entry.file, source)

    def add(progress: Progress) -> Outcome:
        """Each column is read as its last version was, and those that were removed stay out."""
        siblings = [each for each in project.contents.entries.values() if each.file == entry.file]
        outcome, known = Outcome(), {each.column for each in siblings}
        for like in {(each.title, each.options, each.group): each for each in siblings if not each.removed}.values():
            alike = [e for e in siblings if (e.title, e.options, e.group) == (like.title, like.options, like.group)]
            others = known - {each.column for each in alike if not each.removed}
            before = set(project.contents.entries)
            added = project.add_files([Given(like.title, source)], like.options, like.group, progress)
            new = [project.entry(each) for each in added.detectors if each.id not in before]
            project.purge([each.id for each in new if each.column in others])
            known |= {each.column for each in new}
            outcome.focus = outcome.focus or next((each.id for each in new if each.column not in others), 0)
            outcome.notices += map(Notice.of, added.refusals)
        return outcome

    answers = (button("Add the new version", add), button("Not this time", ignore))
    return Notice(f"{source.name} has changed since {entry.name} was read from it.", answers, False, f"new {entry.id}")
