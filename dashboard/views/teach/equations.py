"""The model and Bayes' rule, in MathML, which browsers draw with no script or network."""

import re

import panel as pn

from .card import TEACH_STYLE


def _row(symbols: str) -> str:
    """Symbols are parted by spaces, and x_i has a subscript."""
    return f"<mrow>{''.join(map(_symbol, symbols.split()))}</mrow>"


def _symbol(text: str) -> str:
    base, _, under = text.partition("_")
    if under:
        return f"<msub>{_symbol(base)}{_symbol(under)}</msub>"
    if re.fullmatch(r"[^\W\d]+", text):
        return f"<mi>{text}</mi>"
    return f"<mn>{text}</mn>" if text.isdigit() else f'<mo stretchy="false">{text}</mo>'


def _over(top: str, bottom: str) -> str:
    return f"<mfrac>{_row(top)}{_row(bottom)}</mfrac>"


_EQUATIONS = (
    (
        [
            _over("d X", "X") + _row("= μ d t + σ ( t ) d B"),
            _row("σ ( t ) = σ_0 ( 1 + a · news ( t ) + b · buy ( t ) )"),
        ],
        "The hidden value X. M1 has neither effect, M2 has a, M3 has b, and M4 has both. A price "
        "is X rounded to the tick, with noise and clustering.",
    ),
    (
        [
            _row("P_after ( M_k ) =")
            + _over("P_before ( M_k ) · p ( y_n | M_k )", "∑_j P_before ( M_j ) · p ( y_n | M_j )")
        ],
        "Bayes' rule at trade n. p is the chance that a model gave to the price y, knowing the "
        "earlier trades, averaged over its parameters.",
    ),
)


def equations_pane() -> pn.pane.HTML:
    figures = (
        "<figure>"
        + "".join(f'<math display="block">{line}</math>' for line in lines)
        + f"<figcaption>{caption}</figcaption></figure>"
        for lines, caption in _EQUATIONS
    )
    return pn.pane.HTML(
        f'<div class="equations">{"".join(figures)}</div>',
        stylesheets=[TEACH_STYLE],
        sizing_mode="stretch_width",
        margin=4,
        disable_math=True,
    )
