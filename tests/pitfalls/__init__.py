"""Graphs that users have reported other GPU delegates to get wrong, refuse or crash on."""
