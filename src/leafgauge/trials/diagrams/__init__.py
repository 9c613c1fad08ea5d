"""Standard area diagram sets, from measured leaves."""
