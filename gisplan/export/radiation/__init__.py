"""The radiological game for people and for GIS."""
