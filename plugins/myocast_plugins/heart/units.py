"""The units in which measurements are commonly saved."""

from myocast.errors import InputError, unknown

#: Each group's units, in multiples of its first.
GROUPS: tuple[dict[str, float], ...] = (
    {"s": 1, "ms": 1e-3},
    {"mL": 1, "L": 1e3, "µL": 1e-3, "cm³": 1, "mm³": 1e-3, "m³": 1e6},
    {"mL/s": 1, "cm³/s": 1, "L/s": 1e3, "L/min": 1000 / 60, "mL/min": 1 / 60, "mm³/s": 1e-3, "m³/s": 1e6},
    {"mmHg": 1, "kPa": 7.50062, "Pa": 7.50062e-3, "cmH2O": 0.735559},
    {"cm²": 1, "mm²": 1e-2, "m²": 1e4},
    {"mm": 1, "cm": 10, "m": 1e3},
    {"m/s": 1, "cm/s": 1e-2},
    {"1/cm": 1, "1/mm": 10},
    {"g": 1, "mg": 1e-3, "kg": 1e3},
    {"fraction": 1, "%": 1e-2},
)
PLAIN = str.maketrans({"²": "2", "³": "3", "μ": "u", "^": None, " ": None})


def factor(given: str | float, wanted: str) -> float:
    """What turns a value in the given unit into one in the wanted unit. A number is the factor itself."""
    if not isinstance(given, str):
        if not 0 < abs(given) < float("inf"):
            raise InputError(f"the factor {given} must be finite and not 0")
        return given
    group = next((group for group in GROUPS if wanted in group), {wanted: 1})
    for unit, size in group.items():
        if unit.casefold().translate(PLAIN) == given.casefold().translate(PLAIN):
            return size / group[wanted]
    raise unknown("unit", given, group)
