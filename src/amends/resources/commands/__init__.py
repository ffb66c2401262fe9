"""What a command line says that it does beyond the recorded files. Nothing here runs anything."""
