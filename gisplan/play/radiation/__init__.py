"""The radiological game in the browser.

Start at `session`, which keeps the game. `roles` shows it to the server, and `page.js` draws it.
"""
