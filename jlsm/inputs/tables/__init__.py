"""Users' tables become ids and answers."""
