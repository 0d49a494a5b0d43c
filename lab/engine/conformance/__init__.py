"""`lab check FRAMEWORK`: tries an adapter through the real gateway and sandbox, with a scripted model."""
