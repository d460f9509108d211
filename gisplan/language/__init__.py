"""Text for readers: messages, and the catalogues that put them into words."""
