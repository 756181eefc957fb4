"""The built-in components. This pack is registered like anyone else's, and imports none of them."""

from myocast import Component, hookimpl


def _components(kind: str, *rows: tuple[str, str, str]) -> list[Component]:
    return [Component(name, f"{__name__}.{kind}.{target}", summary) for name, target, summary in rows]


@hookimpl
def myocast_simulators() -> list[Component]:
    return _components(
        "simulators",
        ("triseg", "triseg:TriSeg", "TriSeg heart with patches, circulation and growth"),
        ("function", "function:Function", "Your Python function from a table to a table"),
        ("command", "command:Command", "An outside program, run once for each row"),
    )


@hookimpl
def myocast_emulators() -> list[Component]:
    return _components(
        "emulators",
        ("gp", "gp:GaussianProcesses", "A Gaussian process for each output, on GPyTorch"),
        ("pca-gp", "pca_gp:PrincipalComponents", "Gaussian processes on principal components, for traces"),
    )


@hookimpl
def myocast_calibrators() -> list[Component]:
    return _components(
        "calibrators",
        ("history-matching", "history_matching:HistoryMatching", "Uniform, verified draws from the plausible set"),
        ("smc", "smc:SequentialMonteCarlo", "Draws from the Bayesian posterior"),
    )


@hookimpl
def myocast_explainers() -> list[Component]:
    return _components(
        "explainers",
        ("sobol", "sobol:Sobol", "Sobol indices of a simulator, on SALib"),
        ("shap", "shapley:Shap", "SHAP values of any predictor"),
    )


@hookimpl
def myocast_predictors() -> list[Component]:
    return _components(
        "predictors",
        ("auto", "blend:Auto", "A blend of a linear model, a support vector machine and shallow boosted trees"),
        ("gbdt", "boosting:Gbdt", "Gradient-boosted trees, on LightGBM"),
        ("dart", "boosting:Dart", "Boosted trees with dropout, on LightGBM"),
        ("goss", "boosting:Goss", "Boosted trees with gradient-based one-side sampling, on LightGBM"),
        ("catboost", "cat_boost:CatBoost", "Boosted symmetric trees, on CatBoost"),
        ("random-forest", "forests:RandomForest", "A random forest"),
        ("adaboost", "forests:AdaBoost", "AdaBoost on decision trees"),
        ("svm", "smooth:Svm", "A support vector machine with an RBF kernel"),
        ("mlp", "smooth:Mlp", "A neural network with one hidden layer"),
        ("linear", "smooth:Linear", "Ridge or logistic regression"),
        ("estimator", "imported:Imported", "Any scikit-learn estimator, by its import path"),
    )


@hookimpl
def myocast_augmenters() -> list[Component]:
    return _components(
        "augmenters",
        ("self-training", "self_training:SelfTraining", "A teacher labels the unlabelled rows"),
        ("virtual-patients", "virtual_patients:VirtualPatients", "Rows drawn from a model of the training rows"),
        ("simulated-patients", "simulated_patients:SimulatedPatients", "Simulated hearts like the training rows"),
    )


@hookimpl
def myocast_featurizers() -> list[Component]:
    return _components(
        "featurizers",
        ("windkessel", "windkessel:Windkessel", "Resistances, compliance and wave reflection from waveforms"),
        ("twin", "twin:Twin", "A fitted heart for each patient"),
    )


@hookimpl
def myocast_selectors() -> list[Component]:
    return _components("selectors", ("rrelieff", "rrelieff:RReliefF", "Ranks features by RReliefF"))


@hookimpl
def myocast_examples() -> list[Component]:
    summaries = {
        "kleaveland": "Calibrate a dog's heart and its growth to mitral regurgitation (Kleaveland et al. 1988)",
        "nakano": "Calibrate a second group of dogs, to forecast its day 90 (Nakano et al. 1991)",
        "synthetic": "Recover a known, simulated heart from SDs of 10% or 20%",
        "human": "Find a normal adult heart with smc, as was done for the human preset",
        "pulmonary-pressure": "Estimate mPAP from MRI and waveforms, on a simulated cohort",
        "hcm-progression": "Forecast six measures ten years on, from simulated visit records",
        "mitral-repair": "Compare early, late and no valve repair for one simulated patient",
        "plugin-pack": "An installable pack with a simulator, a predictor and their tests",
    }
    return [Component(name, f"{__name__}:examples/{name}", summary) for name, summary in summaries.items()]
