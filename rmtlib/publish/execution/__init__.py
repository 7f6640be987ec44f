"""Executing chapters through papermill, and keeping what they produced."""

import sys

# JupyterLab brings this optional checker of web addresses, and jsonschema then imports it for
# nbformat. That takes over a second, and notebooks have no use for it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
