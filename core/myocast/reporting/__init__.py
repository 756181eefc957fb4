"""The frame of a report: one self-contained page of sections."""

from myocast.reporting.page import cell_text, save_pictures, sections_or_fault, settings_section, write_report
from myocast.reporting.pictures import MOST_PANELS, panel_pages, panels

__all__ = [
    "MOST_PANELS",
    "cell_text",
    "panel_pages",
    "panels",
    "save_pictures",
    "sections_or_fault",
    "settings_section",
    "write_report",
]
