"""Who lives and works where, and the sites that serve them."""
