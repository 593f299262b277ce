"""Any text as ASCII that pdflatex prints, with no package and in any font encoding."""

import unicodedata
from itertools import pairwise

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon"
_MATH = {
    **dict(zip("αβγδεζηθικλμνξπρςστυφχψω", f"{_GREEK} varphi chi psi omega".split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split(), strict=True)),  # noqa: SIM905
    **{"±": "pm", "×": "times", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "∞": "infty"},
    **{"→": "rightarrow", "←": "leftarrow", "†": "dagger", "‡": "ddagger", "ℓ": "ell", "∑": "sum", "∇": "nabla"},
}
_LETTERS = {
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),  # Greek that looks Latin has no command
    **{letter: f"$\\{name}$" for letter, name in _MATH.items()},
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*`'"},  # else a row's options, or half of a ligature
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "²": "$^2$", "³": "$^3$", "°": r"$^\circ$", "−": "$-$"},
    **{"–": "{--}", "—": "{---}", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "…": r"\dots{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def latex_text(text: str) -> str:
    """A letter that pdflatex lacks is written as its code, such as [U+4E2D], so names stay distinct."""
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join("-{}" if pair == ("-", "-") else _letter(pair[0]) for pair in pairwise(f"{letters} "))


def _letter(letter: str) -> str:
    if letter in _LETTERS or " " <= letter <= "~":
        return _LETTERS.get(letter, letter)
    parts = unicodedata.normalize("NFKD", letter)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    if parts != letter and all(part in _LETTERS or part.isascii() for part in parts):  # such as ₁, µ or a wide letter
        return "".join(map(_letter, parts))
    return rf"{{[}}U+{ord(letter):04X}{{]}}\allowbreak{{}}"
