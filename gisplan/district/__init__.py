"""A district: hexes, streets, links, fabric, people, sites and terrain, and its GeoPackage."""
