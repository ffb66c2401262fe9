"""The places from which programs are started unasked."""
