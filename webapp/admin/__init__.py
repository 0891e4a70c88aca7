"""The operator's console at `/admin`. Its views call the functions that the commands call."""

from importlib import import_module

from webapp.admin.console import blueprint

for _views in ("access", "overview", "sites", "previews", "curation", "matches", "reports"):
    import_module(f"{__name__}.{_views}")

__all__ = ["blueprint"]
