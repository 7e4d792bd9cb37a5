"""Counts crossings, visits, occupancy and dwell time by the hour, keeps them, and makes tables of them."""
