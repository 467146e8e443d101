"""The correction of sampled lanes, on a bell whose answer is known."""

import numpy as np
import pytest

from tickbayes.filtering.draws import Batch, Pool
from tickbayes.filtering.planning import _LADDER_TOLERANCE
from tickbayes.filtering.proposal import Proposal
from tickbayes.filtering.sampled import _UNCORRECTABLE

PROPOSAL = Proposal(np.zeros(1), np.eye(1))


def weighed(slope, coarse_peak=0.0):
    """A unit normal on the coarse lattice, to which the fine one adds slope × x."""

    def batch(points):
        return Batch(PROPOSAL, points, points, np.zeros(len(points)), [], [], np.empty(0))

    draws, probes = PROPOSAL.draw(512, 1), np.linspace(-2, 2, 16)[:, None]
    rough = -0.5 * (np.vstack([draws, probes]) - coarse_peak) ** 2 - 0.5 * np.log(2 * np.pi)
    totals = np.vstack([rough, rough[-16:] + slope * probes]).T
    return Pool((batch(draws),), batch(probes)).weighed(totals)


def test_the_coarse_lattice_s_own_peak_does_not_show_through():
    found = weighed(4, coarse_peak=-4)  # On the fine lattice, the peak is at zero.
    assert found.log_evidence[0] == pytest.approx(-(4**2) / 2, abs=0.05)


def test_a_gentle_slope_is_corrected_and_states_next_to_no_error():
    found = weighed(0.3)
    assert found.log_evidence[0] == pytest.approx(0.3**2 / 2, abs=0.03)
    assert found.correction_error[0] < 0.02


def test_a_peak_beyond_the_probes_shows_in_the_error():
    found = weighed(3)
    assert 3**2 / 2 - found.log_evidence[0] > 1
    assert found.correction_error[0] > _UNCORRECTABLE * _LADDER_TOLERANCE  # So it is not used.
