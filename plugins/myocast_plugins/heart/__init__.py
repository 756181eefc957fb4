"""The heart pack: the TriSeg simulator, twins, the Windkessel and their examples."""

from myocast import Component, hookimpl


@hookimpl
def myocast_simulators() -> list[Component]:
    return [
        Component("triseg", f"{__name__}.triseg:TriSeg", "TriSeg heart with patches, circulation and growth"),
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
            "Find a normal adult heart with smc, as was done for the human preset",
        ),
        Component(
            "pulmonary-pressure",
            f"{__name__}:examples/pulmonary-pressure",
            "Estimate mPAP from MRI and waveforms, on a simulated cohort",
        ),
        Component(
            "mitral-repair",
            f"{__name__}:examples/mitral-repair",
            "Compare early, late and no valve repair for one simulated patient",
        ),
    ]
