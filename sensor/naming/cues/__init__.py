"""What the cues of a subject say about a phrase, and which of them a phrase switches on."""
