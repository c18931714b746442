"""Users' networks become ties."""
