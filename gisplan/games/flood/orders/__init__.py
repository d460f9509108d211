"""Orders, from the typed line to their effect.

Start with `order`, which says what every order does, and `desk`, which lists the kinds and takes a
turn's orders. Each kind is whole in one file: `evacuate`, `stay`, `tasks`, `mayor` and `forecast`.
`typed` turns what people type into the log's words, and `grammar` reads those. `reservations` and
`expectation` find routes and shelter places.
"""
