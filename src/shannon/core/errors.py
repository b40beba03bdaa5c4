"""The one error that users see."""


class UserError(Exception):
    """Something the user can put right. Shown without a traceback."""

    def __init__(self, problem: str, *, fix: str) -> None:
        super().__init__(f"{problem}\n{fix}")
        self.problem = problem
        self.fix = fix


class NewerFormatError(UserError):
    """Stored data that a later Shannon wrote. It is never changed or set aside."""

    def __init__(self, what: object, found: object, known: int) -> None:
        super().__init__(
            f"{what} has format version {found}, and this Shannon knows versions up to {known}.",
            fix="Upgrade Shannon. Nothing was changed.",
        )
