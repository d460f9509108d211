"""The local server that both games are played on. It knows nothing of either.

Start at `shared_game`, which is what a game must offer. `app` gives it addresses, `guard` checks
each request, and `hosting` opens the port. `link.js` is the page's side.
"""
