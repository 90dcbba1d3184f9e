from collections.abc import Callable, Sequence
from typing import Any, NoReturn

class Element:
    def __init__(self, kind: str, size: int) -> None: ...

class Parameter:
    def __init__(
        self,
        name: str,
        type: type,
        element: Element,
        shape: Sequence[int] | None,
        strides: Sequence[int | None] | None,
        offset: int,
        adapter: Callable[[Any], Any] | None,
        written: bool,
        exclusive: bool,
        range: tuple[int, int],
    ) -> None: ...

class Result:
    def __init__(self, element: Element, rank: int | None, is_value: bool) -> None: ...

class Call:
    def __init__(
        self,
        library: str,
        parameters: Sequence[Parameter],
        results: Sequence[Result],
        threads: int,
        finish: Callable[[Any], Any] | None,
        on_fault: Callable[[int, int, int], NoReturn],
    ) -> None: ...
    def attempt(self, *args: Any) -> Any: ...
    def insist(self, *args: Any) -> Any: ...
