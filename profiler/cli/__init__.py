"""The command line: one small module a command, which parses and prints."""
