"""Any result as sections of sentences and tables: the one form that the terminal and the page both show."""

from rcc.analysis.findings import Findings
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.validity import Validity
from rcc.report.experiment_text import experiment_sections
from rcc.report.measurement_text import measurement_sections
from rcc.report.screening_text import screening_section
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
        sections = [*measurement_sections(result), *experiment_sections(result)]
        sections.append(screening_section(result.screening))
    else:
        sections = []
    return [section for section in sections if section.verdicts or section.tables] or [_nothing()]


def _nothing() -> Section:
    writer = SectionWriter("No results")
    writer.say("Nothing is computable: the table holds no designs.")
    return writer.finish({})
