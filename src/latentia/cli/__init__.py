"""The command line: settings in, files out, no statistics."""
