"""What every page shares: the shell, the Folium map, its marks and controls, and charts."""
