"""Every error that pikit raises on purpose, sorted by who can put it right."""


class PikitError(Exception):
    """The root. Its message is written for the user, and is shown without a traceback."""


class FeatureError(PikitError):
    """A feature's author made a mistake, or the feature cannot be loaded."""


class SettingsError(PikitError):
    """A file that the user edits cannot be read or holds a bad value."""


class StorageError(PikitError):
    """pikit's own state cannot be opened."""


class NewerFormatError(SettingsError, StorageError):
    """Caught as either, since the rule is the same for a file that people edit and for pikit's own."""

    def __init__(self, source: object) -> None:
        super().__init__(f"{source} has a format version from a newer pikit, and is left as it is. Upgrade this one.")


class PiError(PikitError):
    """Pi refused a request, is missing, or went away."""


class SessionEndedError(PiError):
    """Pi has exited, or the session has been replaced. Nothing failed, and nobody is left to tell."""


class ProgramError(PikitError):
    """Another program could not be started, failed or took too long."""


class ToolError(PikitError):
    """A tool failed in a way that the model should read and act on."""


def describe(error: BaseException) -> str:
    """One line for the user; the type is named only where the message was not written for them."""
    return str(error) if isinstance(error, PikitError) else f"{type(error).__name__}: {error}"
