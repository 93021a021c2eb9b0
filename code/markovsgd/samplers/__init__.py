"""Orders of finitely many data: chains, walks and shuffles."""
