"""What the command line says on standard error."""

import click


def note(message: str) -> None:
    """Tell the user something that is not part of the result."""
    click.echo(message, err=True)


def announce_compilation() -> None:
    """Arrange for a notice if this run has to compile the trainer. Call it before any fit."""
    from svmbounds.svm.startup import on_first_compile

    on_first_compile(lambda: note("First run: compiling the trainer. Later runs start at once."))


class WarningPrinter:
    """A `warnings.showwarning` that prints each message once, on one line."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *_origin: object, **_output: object) -> None:
        text = " ".join(str(message).split())
        if text not in self._shown:
            self._shown.add(text)
            note(f"Warning: {text}")


def describe_error(error: Exception) -> str:
    """Word an error for someone who did not write the program."""
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows or columns."
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    return str(error)
