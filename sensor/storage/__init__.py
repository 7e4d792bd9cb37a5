"""What the data folder holds."""
