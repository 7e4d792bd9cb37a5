"""From features to the boundaries of actions."""
