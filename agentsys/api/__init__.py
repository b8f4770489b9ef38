"""What `import atoll` offers: the commands, as functions."""
