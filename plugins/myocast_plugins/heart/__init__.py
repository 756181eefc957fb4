"""The heart pack: the TriSeg simulator, twins, the Windkessel and their examples."""

from myocast import Command, Component, hookimpl


@hookimpl
def myocast_commands() -> list[Command]:
    module = f"{__name__}.preset_listing"
    return [
        Command("preset", f"{module}:preset", f"{module}:print_preset", "Print a heart's preset with all its values")
    ]


@hookimpl
def myocast_simulators() -> list[Component]:
    return [
        Component("triseg", f"{__name__}.triseg:TriSeg", "TriSeg heart with patches, circulation and growth"),
        Component(
            "patient", f"{__name__}.patient:Patient", "A person's triseg heart, which has lived with its lesions"
        ),
    ]


@hookimpl
def myocast_augmenters() -> list[Component]:
    return [
        Component(
            "simulated-patients",
            f"{__name__}.simulated_patients:SimulatedPatients",
            "Simulated hearts like the training rows",
        ),
    ]


@hookimpl
def myocast_featurizers() -> list[Component]:
    return [
        Component(
            "windkessel",
            f"{__name__}.windkessel:Windkessel",
            "Resistances, compliance and wave reflection from waveforms",
        ),
        Component("twin", f"{__name__}.twin:Twin", "A fitted heart for each patient"),
    ]


@hookimpl
def myocast_examples() -> list[Component]:
    return [
        Component(
            "kleaveland",
            f"{__name__}:examples/kleaveland",
            "Calibrate a dog's heart and its growth to mitral regurgitation (Kleaveland et al. 1988)",
        ),
        Component(
            "nakano",
            f"{__name__}:examples/nakano",
            "Calibrate a second group of dogs, to forecast its day 90 (Nakano et al. 1991)",
        ),
        Component(
            "synthetic", f"{__name__}:examples/synthetic", "Recover a known, simulated heart from SDs of 10% or 20%"
        ),
        Component(
            "human",
            f"{__name__}:examples/human",
            "Find a normal adult heart, as was done for the human preset",
        ),
        Component(
            "human-growth",
            f"{__name__}:examples/human-growth",
            "Fit the growth constants of people to published cohorts",
        ),
        Component(
            "canine-growth",
            f"{__name__}:examples/canine-growth",
            "Fit the growth constants of dogs to five studies at once",
        ),
        Component(
            "pulmonary-pressure",
            f"{__name__}:examples/pulmonary-pressure",
            "Estimate mPAP from MRI and waveforms, on a simulated cohort",
        ),
        Component(
            "resynchronisation",
            f"{__name__}:examples/resynchronisation",
            "Fit strain curves and choose a pacing site and delay, for one simulated patient",
        ),
        Component(
            "mitral-repair",
            f"{__name__}:examples/mitral-repair",
            "Compare early, late and no valve repair for one simulated patient",
        ),
        Component(
            "aortic-stenosis",
            f"{__name__}:examples/aortic-stenosis",
            "Compare early, late and no valve replacement for one simulated patient",
        ),
        Component(
            "pulmonary-hypertension",
            f"{__name__}:examples/pulmonary-hypertension",
            "Estimate one simulated patient's pulmonary pressure, and compare surgery with a drug",
        ),
    ]
