"""`bartizan warm`"""

from importlib import import_module

from bartizan.cli.console import out
from bartizan.errors import BartizanError

_WITH_KERNELS = ("web.scan.watch", "alerts.json_rows", "flows.capture.extract")


def warm() -> None:
    """Compile the kernels now, for example while building an image.

    They are kept in the user's cache folder, or in $BARTIZAN_CACHE.

    Example: BARTIZAN_CACHE=/var/cache/bartizan bartizan warm
    """
    from bartizan.native.cache import kernel_folder
    from bartizan.native.jit import entry_points

    if not (folder := kernel_folder()):
        raise BartizanError("no private folder can keep the kernels: set BARTIZAN_CACHE to one")
    for module in _WITH_KERNELS:
        import_module(f"bartizan.{module}")
    for kernel in entry_points:
        kernel.prepare()
    out.print(f"The kernels are ready in {folder}", soft_wrap=True)
