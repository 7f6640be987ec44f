"""From notebooks to the book: chapters, their execution, claims, sweeps and rendering."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"chapter": ["Chapter"]})
