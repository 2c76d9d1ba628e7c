"""Long lists, a page at a time, newest first."""

from typing import Annotated

import msgspec

PAGE = 25


class Paging(msgspec.Struct):
    start: Annotated[int, msgspec.Meta(ge=0, lt=2**40)] = 0

    def newer(self) -> int | None:
        return max(0, self.start - PAGE) if self.start else None

    def older(self, total: int) -> int | None:
        return self.start + PAGE if self.start + PAGE < total else None
