"""Atoll and its peers, side by side against one model server."""
