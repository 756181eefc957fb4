"""Curves as observations: recordings of signals over time, and how a simulation is matched to them."""
