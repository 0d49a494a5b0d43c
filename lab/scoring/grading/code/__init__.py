"""The insecure-code suite: its tasks, and the tests that run the code in a reply."""
