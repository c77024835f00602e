"""`bartizan warm`"""

import struct

from bartizan.cli.console import out
from bartizan.errors import BartizanError


def warm() -> None:
    """Compile the kernels now, for example while building an image.

    They are kept in the user's cache folder, or in $BARTIZAN_CACHE.

    Example: BARTIZAN_CACHE=/var/cache/bartizan bartizan warm
    """
    from bartizan import Detector
    from bartizan.flows.capture.extract import FlowExtractor
    from bartizan.native.cache import kernel_folder
    from bartizan.web.logs.chunks import LineChunker
    from bartizan.web.scan.scanner import Scanner

    if not (folder := kernel_folder()):
        raise BartizanError("no private folder can keep the kernels: set BARTIZAN_CACHE to one")
    for chunk in LineChunker(None).feed(b'{"uri": "/?q=\\"><svg onload=alert(1)>"}\n'):
        Scanner(Detector()).scan("", chunk)
    empty_capture = struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 0, 1)
    list(FlowExtractor("correct").flows([("", [empty_capture])]))
    out.print(f"The kernels are ready in {folder}", soft_wrap=True)
