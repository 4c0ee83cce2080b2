"""From a file or named arrays to columns with a meaning. Nothing here judges a number."""
