"""Writes this example's tables: python simulate_cohort.py

Every patient is simulated, by made-up rules that only resemble hypertrophic cardiomyopathy.
"""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
PATIENTS = 260
rng = np.random.default_rng(2022)
visits, events, medications = [], [], []

for number in range(PATIENTS + 1):
    patient, first = f"SIM{number:03}", pd.Timestamp("1995-01-01") + pd.Timedelta(days=int(rng.integers(3000)))

    def date(years: float, first: pd.Timestamp = first) -> datetime.date:
        return (first + pd.Timedelta(days=round(365.25 * years))).date()

    age, male, gene = rng.uniform(18, 65), rng.random() < 0.6, rng.choice(["none", "MYBPC3", "MYH7"], p=[0.5, 0.3, 0.2])
    septum, frame = rng.normal(19, 3.5), rng.normal(0, 1) + 0.6 * male
    pace = max(rng.normal(0.6 + 0.4 * (gene != "none") + 0.06 * (septum - 19), 0.4), 0)
    atrium, ejection = rng.normal(40 + 0.1 * (age - 40) + 2 * frame, 4), rng.normal(67, 5)
    last = 9 if number == PATIENTS else rng.uniform(2, 26)
    fibrillation, treated = rng.exponential(30 / (0.3 + pace)), rng.exponential(10)
    if fibrillation < last:
        events.append((patient, date(fibrillation), "atrial fibrillation"))
    events += [(patient, date(when), "syncope") for when in rng.uniform(0, last, rng.poisson(0.02 * last))]
    stopped = treated + rng.exponential(25)
    if treated < last:
        medications.append((patient, "beta blocker", date(treated), date(stopped) if stopped < last else None))

    time = 0.0
    while time < last:
        burden = pace * (time - 0.3 * np.clip(time - treated, 0, stopped - treated))
        la_diameter = atrium + 0.45 * burden + 0.35 * max(time - fibrillation, 0)
        lvef, lvidd = ejection - 0.6 * burden, 44 + 3 * frame + 0.25 * burden
        breathless = (
            0.9 + 0.015 * (age + time - 30) + 0.045 * burden + 0.4 * (time > fibrillation) + rng.normal(0, 0.35)
        )
        measured = {
            "septum": septum + rng.normal(0, 1),
            "LA_diameter": la_diameter + rng.normal(0, 2),
            "LA_volume": 70 * (la_diameter / 41) ** 2.6 * rng.lognormal(0, 0.1),
            "LVEF": lvef + rng.normal(0, 3),
            "LVIDd": lvidd + rng.normal(0, 1.5),
            "LVIDs": lvidd * (1 - lvef / 100) ** 0.43 + rng.normal(0, 1.5),
        }
        visits.append(
            {
                "patient": patient,
                "visit_date": date(time),
                "age": round(age + time),
                "sex": "FM"[int(male)],
                "gene": gene,
            }
            | {name: round(value) if rng.random() > 0.08 else None for name, value in measured.items()}
            | {"NYHA": ["I", "II", "III", "IV"][int(np.clip(round(breathless), 1, 4)) - 1]}
        )
        time += rng.uniform(1.2, 3.8)

tables = {
    "visits": pd.DataFrame(visits).convert_dtypes(),
    "events": pd.DataFrame(events, columns=["patient", "date", "event"]),
    "medications": pd.DataFrame(medications, columns=["patient", "medication", "start", "stop"]),
}
for name, table in tables.items():
    table[table["patient"] != patient].to_csv(FOLDER / f"{name}.csv", index=False)
    table[table["patient"] == patient].to_csv(FOLDER / f"new-{name}.csv", index=False)
