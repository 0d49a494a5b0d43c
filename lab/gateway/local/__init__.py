"""`--model local`: a small real model that needs no key. Its packages are the `local` extra."""
