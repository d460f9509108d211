"""What every reader shares: settings, archives, text, units and limits. Start at `source`."""
