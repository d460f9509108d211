"""The pages of the flood game: turn maps, the index with its debrief, and the season.

Start with `pages`. `known` and `truth` make a turn's data, and `closures` says why and when.
`layers/` draws that data on the map, and `templates/` holds each page's HTML and script.
"""
