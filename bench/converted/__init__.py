"""Models as litert-torch converts them."""
