import psutil
import pytest

from posterity.flows.embedded import prefect_server
from posterity.storage.databases import NO_TELEMETRY
from posterity.storage.store import Store


@pytest.mark.slow
def test_the_embedded_server_has_its_telemetry_off(tmp_path, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    before = set(psutil.Process().children())
    with prefect_server(Store(tmp_path)):
        [server] = set(psutil.Process().children()) - before
        assert server.environ().items() >= NO_TELEMETRY.items()
