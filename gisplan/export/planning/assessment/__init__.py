"""An assessment's report, layers and summary. Start at `folder`; all read the same `tables`."""
