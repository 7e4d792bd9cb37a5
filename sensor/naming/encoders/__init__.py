"""The labelers that ship: each file has an encoder, and the entry that the registry lists."""
