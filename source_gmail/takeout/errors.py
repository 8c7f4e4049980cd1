class ExportError(Exception):
    """An export cannot be read. The message is one line that names the file and says what to do."""
