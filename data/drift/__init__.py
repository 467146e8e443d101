"""Series and covariates for the drift model: from files, and simulated."""

from .convergence import converge
from .read import read_observations
from .scenarios import DRIFT_SCENARIOS, DriftScenario, Simulated
from .studies import Study, compare_systems, replicate

STUDIES = {"section-7.1": replicate, "section-7.2": compare_systems, "convergence": converge}

__all__ = [
    "DRIFT_SCENARIOS",
    "STUDIES",
    "DriftScenario",
    "Simulated",
    "Study",
    "compare_systems",
    "converge",
    "read_observations",
    "replicate",
]
