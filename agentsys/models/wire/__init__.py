"""The three wire formats: neutral messages into JSON, and JSON into replies. No I/O."""
