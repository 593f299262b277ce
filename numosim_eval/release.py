"""The file names and codes of the NUMOSIM release."""

LABELLED = "stay_points_test_anomalous.parquet"
POI = "poi.parquet"
TRAIN = "stay_points_train.parquet"
TRUTH = "stay_points_test_truth.parquet"
DEMOGRAPHICS = "demographics.parquet"

FILES = {"labels": LABELLED, "places": POI, "training": TRAIN, "uninjected": TRUTH, "people": DEMOGRAPHICS}

BENCHMARK_SHARE = 381 / 200_000

# Parquet metadata key on every file that our simulator writes, so that its data is never shown as NUMOSIM.
SIMULATED_KEY = b"numosim_eval.simulated"
SIMULATED_NOTICE = "Data simulated by numosim-eval, not NUMOSIM."
BASELINE_KEY = b"numosim_eval.baseline"

ACTIVITIES = (
    "Transportation", "Home", "Work", "School", "ChildCare", "BuyGoods", "Services", "EatOut",
    "Errands", "Recreation", "Exercise", "Visit", "HealthCare", "Religious", "SomethingElse", "DropOff",
)  # fmt: skip
SEXES = {1: "male", 2: "female"}
