"""The tests that run the code in a reply, and the tasks of the insecure-code suite."""
