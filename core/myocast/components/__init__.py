"""Choosing a component by name, and reading the study that names it."""

from myocast.components.choosing import SOURCES, Choice, choose, choose_in_study, component_class, is_installed
from myocast.components.studies import StudySource, source_name, study_table
from myocast.components.user_code import UserFunction

__all__ = [
    "SOURCES",
    "Choice",
    "StudySource",
    "UserFunction",
    "choose",
    "choose_in_study",
    "component_class",
    "is_installed",
    "source_name",
    "study_table",
]
