"""What planning writes: reports, quarter sheets, the orders file and GIS layers."""
