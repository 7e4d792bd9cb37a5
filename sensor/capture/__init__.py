"""From a camera or a file to steps."""
