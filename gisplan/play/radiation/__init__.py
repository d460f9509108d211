"""The radiological game in the browser."""
