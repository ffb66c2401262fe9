"""Thirty ordinary tasks, ten for each interface."""
