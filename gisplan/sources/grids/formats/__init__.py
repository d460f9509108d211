"""One module for each gridded format. Each turns a file into frames, without reading values."""
