"""What `gisplan brief` writes. Start at `page.py`; `alerts.py` drafts the alerts in CAP."""
