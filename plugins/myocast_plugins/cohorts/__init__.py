"""The cohorts pack: train, validate, predict, explain and generate, on tables of patients."""

from myocast import Command, Component, ReportComponent, hookimpl


@hookimpl
def myocast_commands() -> list[Command]:
    return [
        Command(
            "features", f"{__name__}.features:features", f"{__name__}.cli:features", "Compute physics-based features"
        ),
        Command(
            "train",
            f"{__name__}.training:train",
            f"{__name__}.cli:train",
            "Evaluate a predictor on a cohort, then fit and save it",
        ),
        Command(
            "predict",
            f"{__name__}.new_patients:predict",
            f"{__name__}.cli:predict",
            "Predict new patients, with intervals",
        ),
        Command(
            "validate",
            f"{__name__}.validation:validate",
            f"{__name__}.cli:validate",
            "Score a trained model on another cohort, or recalibrate it",
        ),
        Command(
            "generate",
            f"{__name__}.generation:generate",
            f"{__name__}.cli:generate",
            "Make virtual patients, and say how realistic they are",
        ),
        Command(
            "explain",
            f"{__name__}.explanation.explaining:explain",
            f"{__name__}.cli:explain",
            "Find which parameters or features matter",
        ),
        Command(
            "patient_study", f"{__name__}.features:patient_study", None, "The calibration study of one patient's twin"
        ),
    ]


@hookimpl
def myocast_tasks() -> list[Component]:
    return [
        Component("regression", f"{__name__}.tasks.regression:Regression", "A number, with a conformal interval"),
        Component(
            "classification",
            f"{__name__}.tasks.classification:Classification",
            "A class or a diagnosis, with its probability",
        ),
        Component(
            "survival",
            f"{__name__}.survival.task:Survival",
            "The risk of an event by given times, with censoring and competing events",
        ),
    ]


@hookimpl
def myocast_report_sections() -> list[ReportComponent]:
    return [
        ReportComponent(
            "scores",
            f"{__name__}.report.scores:Scores",
            "A model's cross-validated scores and figures",
            run_kinds=("model", "validation"),
        ),
        ReportComponent(
            "attributions",
            f"{__name__}.report.attributions:AttributionFigures",
            "What each feature contributes to a model's predictions",
            run_kinds=("model", "explanation"),
        ),
        ReportComponent(
            "timeline",
            f"{__name__}.report.timeline:Timeline",
            "One patient's history and forecast",
            run_kinds=("explanation",),
        ),
    ]


@hookimpl
def myocast_explainers() -> list[Component]:
    return [
        Component("shap", f"{__name__}.explanation.shapley:Shap", "SHAP values of any predictor"),
    ]


@hookimpl
def myocast_predictors() -> list[Component]:
    return [
        Component(
            "auto",
            f"{__name__}.predictors.blend:Auto",
            "A blend of a linear model, shallow boosted trees, and a support vector machine or survival forest",
        ),
        Component("gbdt", f"{__name__}.predictors.boosting:Gbdt", "Gradient-boosted trees, on LightGBM"),
        Component("dart", f"{__name__}.predictors.boosting:Dart", "Boosted trees with dropout, on LightGBM"),
        Component(
            "goss",
            f"{__name__}.predictors.boosting:Goss",
            "Boosted trees with gradient-based one-side sampling, on LightGBM",
        ),
        Component("catboost", f"{__name__}.predictors.cat_boost:CatBoost", "Boosted symmetric trees, on CatBoost"),
        Component("random-forest", f"{__name__}.predictors.forests:RandomForest", "A random forest"),
        Component("adaboost", f"{__name__}.predictors.forests:AdaBoost", "AdaBoost on decision trees"),
        Component("svm", f"{__name__}.predictors.smooth:Svm", "A support vector machine with an RBF kernel"),
        Component("mlp", f"{__name__}.predictors.smooth:Mlp", "A neural network with one hidden layer"),
        Component("linear", f"{__name__}.predictors.smooth:Linear", "Ridge, logistic or Cox regression"),
        Component("cox", f"{__name__}.predictors.smooth:Cox", "Cox regression with a ridge penalty, for survival"),
        Component("estimator", f"{__name__}.predictors.imported:Imported", "Any scikit-learn estimator or pipeline"),
    ]


@hookimpl
def myocast_augmenters() -> list[Component]:
    return [
        Component(
            "self-training", f"{__name__}.augmenters.self_training:SelfTraining", "A teacher labels the unlabelled rows"
        ),
        Component(
            "virtual-patients",
            f"{__name__}.augmenters.virtual_patients:VirtualPatients",
            "Rows drawn from a model of the training rows",
        ),
    ]


@hookimpl
def myocast_selectors() -> list[Component]:
    return [
        Component("rrelieff", f"{__name__}.rrelieff:RReliefF", "Ranks features by RReliefF"),
    ]


@hookimpl
def myocast_examples() -> list[Component]:
    return [
        Component(
            "hcm-progression",
            f"{__name__}:examples/hcm-progression",
            "Forecast six measures ten years on, from simulated visit records",
        ),
    ]
