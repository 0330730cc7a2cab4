"""Release, verify and score benchmarks that anyone can check.

The names in `__init__.pyi` are the whole public interface; every subpackage is private. Each name
is imported on first use, so that a command pays only for what it runs.
"""

import lazy_loader

from foreseal.support import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
