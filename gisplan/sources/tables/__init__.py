"""CSV and spreadsheet files, with their numbers and times. Start at `table`."""
