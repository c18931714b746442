from tests.plots.conftest import _off_screen, fit  # noqa: F401
