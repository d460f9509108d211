"""Read or download what users bring, and return clean, checked, standard types."""
