"""Times language models: a prompt, and then one token after another."""
