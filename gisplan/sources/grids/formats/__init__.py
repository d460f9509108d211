"""One module for each gridded format. Each turns a file into frames, without reading values.

Start at `bands`, which reads whatever GDAL does. `coordinates` and `sfincs` serve `netcdf`.
"""
