from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.member import Member
from tests.support.stack import Stack


@pytest.fixture(scope="session")
def stack():
    # Not under tmp_path, which is closed to the user that PostgreSQL runs as.
    with TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        Path(root).chmod(0o755)
        stack = Stack(Path(root))
        try:
            stack.start("bucket", "prefect", "mlflow")
            yield stack
        finally:
            stack.stop(*reversed(stack.running))


@pytest.fixture
def member(stack, tmp_path):
    return Member(tmp_path / "member", stack.member)
