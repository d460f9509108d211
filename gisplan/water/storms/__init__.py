"""What brings water: design rain, records, rivers and tides. Start at `storm`."""
