"""Which covariates drive the drift? Equation numbers are those of the second paper.

The model is dX = (xi0 + Σ xi_l z_l(t)) (beta0 + beta1 X) dt + sigma(X) dW, and a candidate is a
subset of the covariates z.
"""

from .candidates import Candidates
from .observations import Observations
from .result import DriftResult, compare_drifts
from .settings import DriftSettings

__all__ = ["Candidates", "DriftResult", "DriftSettings", "Observations", "compare_drifts"]
