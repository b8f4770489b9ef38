"""A run in the browser: one page, which reads named JSON documents from a server or from itself."""
