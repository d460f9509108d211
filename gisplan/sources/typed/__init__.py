"""What users type: rulesets, works and orders in files, and quantities on the command line."""
