"""Plain records, errors and redaction. No I/O."""
