"""A crawler that loads while its command does, and is told its job afterwards.

Loading is much of a small crawl. This module imports next to nothing, so it can come first.
"""

import tempfile
from contextlib import suppress
from typing import Self

from specseek.child import Child


class HeadStart:
    def __enter__(self) -> Self:
        self._note = tempfile.NamedTemporaryFile("w", prefix="specseek-job-")
        self._child: Child | None = Child("crawler", "--job-file", self._note.name)
        return self

    def take(self, job_id: int) -> Child | None:
        """The process, now running that job and the caller's to end. None after the first call."""
        child, self._child = self._child, None
        if child:
            print(job_id, file=self._note, flush=True)
        return child

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.close()
        with suppress(FileNotFoundError):  # the crawler deletes it once it has read it
            self._note.close()
