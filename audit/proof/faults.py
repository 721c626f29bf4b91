class Fault(Exception):
    """Something does not verify. The message is one line that says what, and why.

    `seq` is the first row that is known to be bad, where the fault lies in a row.
    """

    def __init__(self, message: str, *, seq: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.seq = seq

    @classmethod
    def in_row(cls, seq: int, problem: str) -> "Fault":
        return cls(f"Row {seq} {problem}.", seq=seq)
