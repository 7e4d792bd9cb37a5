"""The two ways of comparing observations with phrases: by image-text vectors, and by objects."""
