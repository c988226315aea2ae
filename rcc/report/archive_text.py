"""The archives of MAP-Elites searches, as sentences and a table."""

from collections.abc import Sequence

from rcc.analysis.archive import SearchArchive
from rcc.report.writing import Section, SectionWriter, counted, number, percent
from rcc.table import REWARD, family_of


def archive_sections(archives: Sequence[SearchArchive]) -> list[Section]:
    if not archives:
        return []
    writer = SectionWriter("MAP-Elites archives")
    writer.explain(
        "MAP-Elites divides two axes into a grid of cells, and keeps the best design that it finds in each: the "
        "cell's elite. Coverage is the share of the cells that hold one. The QD (quality-diversity) score is the sum "
        "of the elites' scores."
    )
    by_arm: dict[tuple[str, str], list[SearchArchive]] = {}
    for archive in archives:
        by_arm.setdefault((archive.task, archive.arm), []).append(archive)
        writer.row(
            "Each search's last archive",
            {
                "task": archive.task,
                "arm": archive.arm,
                "seed": archive.seed,
                "designs": archive.designs,
                "cells filled": f"{len(archive.elites)} of {cell_count(archive)}",
                "coverage": percent(archive.coverage),
                "QD score": number(archive.qd_score),
                "best elite": number(archive.elites[0].quality),
            },
        )
    for (task, arm), alike in by_arm.items():
        writer.say(f"{task}, {arm}: {_sentence(alike)}")
    if any(archive.follows_designs for archive in archives):
        writer.note(
            "An axis without a given range spans its own search's scores, so its cells differ between searches. To "
            "compare coverage and QD score, give the range, like --axes reward:0:11,competence:0:8."
        )
    writer.note("No body has some combinations of features, so full coverage may be out of reach.")
    return [writer.finish({"archives": {name: text for each in archives for name, text in each.declarations.items()}})]


def _sentence(alike: Sequence[SearchArchive]) -> str:
    first, filled = alike[0], sorted({len(each.elites) for each in alike})
    how_many = f"{filled[0]} to {filled[-1]}" if filled[1:] else filled[0]
    axes = " and ".join(axis_words(axis.name) for axis in first.axes)
    return (
        f"{counted(len(alike), 'search')} filled {how_many} of {cell_count(first)} cells over {axes}. "
        f"Each cell keeps its highest {quality_words(first)}."
    )


def cell_count(archive: SearchArchive) -> int:
    return archive.axes[0].cells * archive.axes[1].cells


def axis_words(name: str) -> str:
    family = family_of(name)
    return f"{family} competence (mean of restarts)" if family else name.replace("_", " ")


def quality_words(archive: SearchArchive) -> str:
    return f"{axis_words(REWARD)} + weighted competence" if archive.quality[1:] else axis_words(archive.quality[0])
