"""A task's findings: from a search, or from its saved audit with what has come since on top."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from huaslim.audits.saved import Audit
from huaslim.core.messages import HuaslimError
from huaslim.data.examples import Examples
from huaslim.data.task import Task
from huaslim.findings.causes import LEANED_ON, with_causes
from huaslim.findings.elsewhere import with_sources
from huaslim.findings.groups import (
    REST,
    UNCLEAR,
    Group,
    features_of,
    names_of,
    ranked,
    regrouped,
    with_features,
    with_rest,
)
from huaslim.findings.holding import with_holding
from huaslim.findings.marks import Marks, mark_names, stands_for, warn_of_absent, with_word_lists
from huaslim.findings.matching import presence
from huaslim.findings.meaning import Embed
from huaslim.findings.privacy import Privacy
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings
from huaslim.findings.table import load_findings
from huaslim.report.html import TABLE_FILE


def findings_of(
    tasks: Sequence[Task],
    audits: Sequence[Audit],
    marks: Marks,
    finder: FinderSettings,
    embed: Embed,
    privacy: Privacy,
) -> tuple[list[list[Group]], Marks]:
    """Each task's groups before the marks, and the marks under the names that are shown."""
    found, shown_as = [], defaultdict[str, list[str]](list)
    for task, audit in zip_longest(tasks, audits):
        if audit:
            groups = _saved_findings(audit, task.train, embed)
            groups = _with_later_evidence(groups, audit, task, finder)
        else:
            groups = search(task, finder, embed, privacy)
        groups = _with_what_is_marked(groups, marks, task.whole_file, privacy)
        found.append(privacy.renamed(groups, task.label))
        for group, shown in zip(groups, found[-1], strict=True):
            for name in _hidden_names(group, privacy, task.train.paired) | {group.name}:
                shown_as[name].append(shown.name)
    marks = marks.renamed(shown_as)
    found = [*marks.shared(found, lambda place: tasks[place].train)]
    marks.check_names(found, tasks[0].all_labels)
    warn_of_absent([group for group in found[0] if not group.mark], "training")
    return found, marks


def _with_what_is_marked(
    groups: list[Group], marks: Marks, examples: Examples, privacy: Privacy
) -> list[Group]:
    """A hidden feature leaves its group now, so that its own gets a name that may be shown."""
    groups = marks.with_what_they_name(groups, examples)
    apart = {f: name for f, (name, _) in marks.on_features(groups).items() if not privacy.shows(f)}
    return regrouped(groups, apart.get)


def _hidden_names(group: Group, privacy: Privacy, paired: bool) -> set[str]:
    """By which a mark may call the group, and a report may not."""
    hidden = [f for f in group.features if not privacy.shows(f) and stands_for(f, group)]
    return {name for feature in hidden for name in mark_names(feature, paired)}


def search(task: Task, finder: FinderSettings, embed: Embed, privacy: Privacy) -> list[Group]:
    groups = privacy.renamed(find_shortcuts(task.train, finder, embed), task.label)
    return with_holding(groups, task.train, task.labelled)


def _saved_findings(audit: Audit, train: Examples, embed: Embed) -> list[Group]:
    """Under --no-examples it kept only a redacted table, so its search is repeated. What the
    model and the new rows showed is taken from that table."""
    if audit.found is not None:
        return audit.found
    if "source" not in audit.options:
        train = replace(
            train, extras={k: cells for k, cells in train.extras.items() if k != "source"}
        )
    finder = audit.finder
    stored = {g.name: g for g in load_findings(audit.folder / TABLE_FILE)}
    # Earlier releases put no label in a hidden name, and knew fewer forms.
    label = audit.label if any(name.endswith(f" ({audit.label})") for name in stored) else None
    privacy = Privacy(examples=False, language=finder.language)
    groups = privacy.renamed(find_shortcuts(train, finder, embed), label)
    groups = with_holding(groups, train, None)
    if audit.lists_by_degree:  # then the table has no groups to compare with
        return groups
    in_table = {feature.name for feature in features_of(stored.values())}
    groups = with_features(groups, lambda f: f if f.kind != "form" or f.name in in_table else None)
    known = {*names_of(groups)}
    causes = [
        name for name, g in stored.items() if g.evidence.suspicion == LEANED_ON or name not in known
    ]
    groups = with_causes(groups, causes, train)
    groups = with_rest(groups, train.classes[0]) if REST in stored else groups
    groups = [g.with_evidence(holds_in=stored.get(g.name, g).evidence.holds_in) for g in groups]
    groups = privacy.renamed(_with_what_is_marked(groups, audit.marks, train, privacy), label)
    marked = audit.marks.applied(groups)
    # Earlier releases named a group after the feature that a mark called it by.
    names = {f.name: g.name for g in groups for f in g.features if stands_for(f, g)}
    now, then = (
        {
            names.get(g.name, g.name): g.verdict.value
            for g in each
            if g.verdict.value != UNCLEAR or g.holds_elsewhere
        }
        for each in (marked, stored.values())
    )
    # They also left out a marked word where the search had not found it.
    added = {g.name for g in marked if g.is_marked} - {names.get(name, name) for name in stored}
    borrowed = {name for name, g in stored.items() if audit.label and g.is_marked} - now.keys()
    if {name for name, _ in now.items() ^ then.items()} - added - borrowed:
        raise HuaslimError(
            f"the audit in {audit.folder} was made with --no-examples, and its search now finds "
            "something else. Run `huaslim audit` again."
        )
    return ranked(groups)


def _with_later_evidence(
    groups: list[Group], audit: Audit, task: Task, finder: FinderSettings
) -> list[Group]:
    """The word lists, the sources and the labelled new rows that the audit did not have."""
    earlier, source = audit.finder, task.layout.source
    train, labelled = task.train, task.labelled
    for name in ("task", "identity"):
        if getattr(finder, name) != getattr(earlier, name):
            raise HuaslimError(
                f"--{name} changes what is found, and the audit in {audit.folder} had another. "
                "Audit again with it, or leave out --audit."
            )
    if audit.options.get("source", source) != source:
        raise HuaslimError(
            f"the audit in {audit.folder} took its sources from {audit.options['source']!r}. Audit "
            "again with this --source, or leave out --audit."
        )
    has_new_sources = "source" in train.extras and "source" not in audit.options
    if has_new_sources:
        groups = with_sources(groups, train, partial(presence, examples=train), finder.language)
    genuine = [entry for entry in finder.genuine if entry not in earlier.genuine]
    spurious = [entry for entry in finder.spurious if entry not in earlier.spurious]
    groups = with_word_lists(groups, genuine, spurious, train)
    if labelled:  # labels say more than the guess that the model needs what the new texts lack
        groups = with_features(groups, lambda feature: replace(feature, new_ratio=None))
    return with_holding(groups, train, labelled) if labelled or has_new_sources else groups
