"""Any result as sections of sentences and tables: the one form that the terminal and the page both show."""

from rcc.analysis.findings import Findings
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.validity import Validity
from rcc.report import measurement_text
from rcc.report.archive_text import archive_sections
from rcc.report.arm_text import arm_sections, seeds_section
from rcc.report.screening_text import SCREENED_IN_A_STUDY, screening_section
from rcc.report.stress_text import stress_sections
from rcc.report.validity_text import validity_sections
from rcc.report.writing import Section, SectionWriter, Verdict

__all__ = ["Section", "Verdict", "sections_of"]


def sections_of(result: Validity | StressSummary | Findings | Screening) -> list[Section]:
    if isinstance(result, Validity):
        sections = validity_sections(result)
    elif isinstance(result, StressSummary):
        sections = stress_sections(result)
    elif isinstance(result, Screening):
        sections = [screening_section(result)] if result.searches else []
    elif result.tasks:
        sections = [
            measurement_text.designs_section(result),
            measurement_text.reward_section(result),
            measurement_text.families_section(result),
            measurement_text.geometry_section(result),
            *arm_sections(result),
            *archive_sections(result.archives),
            screening_section(result.screening, SCREENED_IN_A_STUDY),
            seeds_section(result),
        ]
    else:
        sections = []
    return [section for section in sections if section.verdicts or section.tables] or [_nothing()]


def _nothing() -> Section:
    writer = SectionWriter("No results")
    writer.say("Nothing is computable: the table holds no designs.")
    return writer.finish({})
