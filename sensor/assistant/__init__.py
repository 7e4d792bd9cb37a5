"""The optional second opinion of a vision-language model on alerts, and its answers about the past."""
