"""The calibration pack: simulate, calibrate and forecast, for any simulator."""

from myocast import Component, hookimpl


@hookimpl
def myocast_simulators() -> list[Component]:
    return [
        Component(
            "function", f"{__name__}.simulators.function:Function", "Your Python function from a table to a table"
        ),
        Component("command", f"{__name__}.simulators.command:Command", "An outside program, run once for each row"),
    ]


@hookimpl
def myocast_emulators() -> list[Component]:
    return [
        Component(
            "gp", f"{__name__}.emulators.gp:GaussianProcesses", "A Gaussian process for each output, on GPyTorch"
        ),
        Component(
            "pca-gp",
            f"{__name__}.emulators.pca_gp:PrincipalComponents",
            "Gaussian processes on principal components, for traces",
        ),
    ]


@hookimpl
def myocast_calibrators() -> list[Component]:
    return [
        Component(
            "history-matching",
            f"{__name__}.calibrators.history_matching:HistoryMatching",
            "Uniform, verified draws from the plausible set",
        ),
        Component("smc", f"{__name__}.calibrators.smc:SequentialMonteCarlo", "Draws from the Bayesian posterior"),
    ]


@hookimpl
def myocast_explainers() -> list[Component]:
    return [
        Component("sobol", f"{__name__}.sensitivity.sobol:Sobol", "Sobol indices of a simulator, on SALib"),
    ]


@hookimpl
def myocast_examples() -> list[Component]:
    return [
        Component(
            "plugin-pack",
            f"{__name__}:examples/plugin-pack",
            "An installable pack with a simulator, a predictor and their tests",
        ),
    ]
