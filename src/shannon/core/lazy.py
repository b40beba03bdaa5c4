"""An attribute that is worked out on first use, for objects that belong to one thread."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Python 3.11's `cached_property` has one lock for all instances of a class, so one slow
    hook would hold up every other, and could deadlock with a database's lock."""

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out = work_out
        self.__doc__ = work_out.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return cast(Value, self)
        value = instance.__dict__[self._work_out.__name__] = self._work_out(instance)
        return value
