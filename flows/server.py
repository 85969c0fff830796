"""The embedded Prefect server, as a helper process: `python -m posterity.flows.server STORE`.

It answers with its port once it serves, and again once it has stopped on request.
"""

import gc
import os
import socket
import sys
import threading
import time

from posterity.steps.helper import attend
from posterity.storage.databases import prefect_database
from posterity.storage.store import Store


def serve(store: Store) -> None:
    request, answer = attend()
    # Nearly all that start-up allocates lives on, so collecting garbage only slows it.
    gc.disable()
    os.environ["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = prefect_database(store)
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
    listener = socket.create_server(("127.0.0.1", 0))

    def stop_on_request() -> None:
        while not server.started:
            time.sleep(0.02)
        gc.freeze()
        gc.enable()
        answer(listener.getsockname()[1])
        request()
        server.should_exit = True

    threading.Thread(target=stop_on_request, daemon=True).start()
    server.run([listener])
    if server.started:
        answer("stopped")


if __name__ == "__main__":
    serve(Store(sys.argv[1]))
