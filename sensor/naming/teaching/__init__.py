"""What users teach without training: marks that withhold a naming, and examples that show one."""
