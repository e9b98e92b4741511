"""The app's own two themes. Stylesheets use only theme variables, so any other works too."""

from textual.theme import Theme

DARK = Theme(
    name="kbtui-dark",
    primary="#6cb6ff",
    secondary="#6cb6ff",
    accent="#6cb6ff",
    foreground="#d5dbe3",
    background="#14181f",
    surface="#1c222b",
    panel="#252d38",
    success="#6bc46d",
    warning="#e0b454",
    error="#f47067",
    dark=True,
    variables={"footer-background": "transparent"},
)
LIGHT = Theme(
    name="kbtui-light",
    primary="#0b62c4",
    secondary="#0b62c4",
    accent="#0b62c4",
    foreground="#22282f",
    background="#fcfcfa",
    surface="#eff1f3",
    panel="#e2e6ea",
    success="#1a7f37",
    warning="#9a6700",
    error="#cf222e",
    dark=False,
    variables={"footer-background": "transparent"},
)
