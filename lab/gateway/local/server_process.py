"""The child that `server.serve` starts: prints its address, then serves until its standard input closes."""

import os
import sys
import threading

_PROMPT_CACHE_MIB = 2048  # about 10,000 tokens of the 1.7B model


def _exit_with_parent() -> None:
    # The pipe closes however the parent ends, SIGKILL included.
    while os.read(0, 1024):
        pass
    os._exit(0)


def main(weights: str, context: int, slots: int, threads: int) -> None:
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    to_parent = os.dup(1)
    os.dup2(2, 1)  # whatever the library prints belongs in the log

    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = weights
    params.model_alias = {"local"}  # or else replies name the model by its path
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    params.endpoint_slots = False
    params.prefill_assistant = False
    params.n_ctx = context * slots
    params.n_parallel = slots
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    # Episodes take turns and their prompts start alike. Above 0, a slot that looks similar is
    # overwritten without a look in the prompt cache, where the episode's own prefix waits.
    params.slot_prompt_similarity = 0.0
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = threads
        cpu.poll = 0
    server = xllamacpp.Server(params)
    os.write(to_parent, f"{server.listening_address}\n".encode())
    watcher.join()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:5]))
