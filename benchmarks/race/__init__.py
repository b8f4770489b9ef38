"""Atoll and OpenEvolve, side by side against one model server."""
