"""Runs a study. The commands, the Python interface and the tests all go through here.

From the top down: an operation (`operations/`) works out what to run (`studies/`) and hands the engine
(`interface.py`) a schedule (`schedules/`). The engine gets models and sandboxes ready (`preparation/`). Its loop
(`coordinator.py`) passes each job to an executor (`executors/`), whose worker (`worker/`) runs it, and saves the
result. Progress comes back as `events.py`.
"""
