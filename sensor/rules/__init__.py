"""Rules: conditions on actors, actions, places and time, which raise alerts and clear them."""
