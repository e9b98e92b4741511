"""The Textual front end.

Its first frame is a tenth sooner if the garbage collector sleeps until then.
"""

import gc


def pause_collecting() -> None:
    gc.disable()


def resume_collecting() -> None:
    if not gc.isenabled():
        # What was loaded meanwhile lives to the end, so later passes need not scan it.
        gc.freeze()
        gc.enable()
