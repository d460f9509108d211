"""A plan's zones, routes and times as people read them. Start at `itineraries`."""
