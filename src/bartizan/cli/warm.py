"""`bartizan warm`"""

from bartizan.cli.console import out
from bartizan.cli.options import open_detector
from bartizan.errors import BartizanError


def warm() -> None:
    """Compile the kernels now, for example while building an image.

    They are kept in the user's cache folder, or in $BARTIZAN_CACHE.

    Example: BARTIZAN_CACHE=/var/cache/bartizan bartizan warm
    """
    from bartizan.native.cache import kernel_folder
    from bartizan.scan.chunk import scan_chunk

    if not (folder := kernel_folder()):
        raise BartizanError("no private folder can keep the kernels: set BARTIZAN_CACHE to one")
    with open_detector(None) as detector:
        scan_chunk(detector, "", b"/\n")
    out.print(f"The kernels are ready in {folder}", soft_wrap=True)
