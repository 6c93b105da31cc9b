"""Times models through the stock interpreter: `python -m bench --help`."""
