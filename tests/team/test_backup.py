import shutil
import subprocess

import pytest

from tests.support.clients import mlflow_api, prefect_api, s3_client

pytestmark = pytest.mark.slow


def test_an_archive_of_the_stopped_volumes_restores_every_service(stack, tmp_path):
    prefect, mlflow, s3 = (
        prefect_api(stack.member),
        mlflow_api(stack.member),
        s3_client(stack.member),
    )
    s3.pipe("posterity/kept", b"content")
    prefect("/variables/", {"name": "kept", "value": "content"})
    mlflow("/experiments/create", {"name": "kept"})

    stack.stop(*reversed(stack.running))
    archive, volumes = tmp_path / "volumes.tar", [v.relative_to(stack.root) for v in stack.volumes]
    subprocess.run(["tar", "-cf", archive, *volumes], cwd=stack.root, check=True)
    for volume in stack.volumes:
        shutil.rmtree(volume)
    subprocess.run(["tar", "-xpf", archive], cwd=stack.root, check=True)
    stack.start("bucket", "prefect", "mlflow")

    assert s3.cat_file("posterity/kept") == b"content"
    assert prefect("/variables/name/kept")["value"] == "content"
    assert (
        mlflow("/experiments/get-by-name", experiment_name="kept")["experiment"]["name"] == "kept"
    )
