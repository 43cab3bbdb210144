"""Progress bars that appear only on a terminal and are cleared when done."""

import threading
from functools import partial

from tqdm import tqdm


class _ProgressBar(tqdm):
    """A subclass, so that the lock of tqdm itself stays unchanged for the calling program."""


# tqdm's lock spans processes. It starts a helper process, which warns of a leak when a command exits without clean-up.
_ProgressBar.set_lock(threading.RLock())
create_progress_bar = partial(_ProgressBar, disable=None, leave=False)
