"""Generate the credentials of a team's services, once.

Writes `.env` for Compose and `team.env` for the team's members, beside this file.
"""

import argparse
import os
import re
import secrets
from ipaddress import IPv4Address
from pathlib import Path

SECRETS = (
    "POSTGRES_PASSWORD",
    "PREFECT_DATABASE_PASSWORD",
    "PREFECT_PASSWORD",
    "MLFLOW_DATABASE_PASSWORD",
    "MLFLOW_PASSWORD",
    "MLFLOW_SECRET_KEY",
    "S3_ACCESS_KEY",
    "S3_SECRET_KEY",
    "S3_SIGNING_KEY",
)

MEMBER_SETTINGS = """\
export POSTERITY_STORE=s3://posterity/store
export AWS_ENDPOINT_URL=http://{PUBLIC_HOST}:8333
export AWS_ACCESS_KEY_ID={S3_ACCESS_KEY}
export AWS_SECRET_ACCESS_KEY={S3_SECRET_KEY}
export AWS_DEFAULT_REGION=us-east-1
export AWS_EC2_METADATA_DISABLED=true
export PREFECT_API_URL=http://{PUBLIC_HOST}:4200/api
export PREFECT_API_AUTH_STRING=team:{PREFECT_PASSWORD}
export MLFLOW_TRACKING_URI=http://{PUBLIC_HOST}:5000
export MLFLOW_TRACKING_USERNAME=team
export MLFLOW_TRACKING_PASSWORD={MLFLOW_PASSWORD}
"""


def host_name(text: str) -> str:
    """Accept a name or an IPv4 address, with no scheme or port."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", text):
        raise argparse.ArgumentTypeError("give a bare name, such as stats.example.org")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", type=host_name, help="the name by which the team reaches this host")
    parser.add_argument(
        "--bind",
        type=IPv4Address,
        default="127.0.0.1",
        help="the address to listen on (default: %(default)s)",
    )
    arguments = parser.parse_args()

    folder = Path(__file__).parent
    if (folder / ".env").exists():
        parser.error(f"{folder / '.env'} exists. New passwords would not open the databases.")
    values = {"PUBLIC_HOST": arguments.host, "BIND_ADDRESS": arguments.bind}
    values |= {name: secrets.token_hex(20) for name in SECRETS}
    os.umask(0o077)
    (folder / "team.env").write_text(MEMBER_SETTINGS.format_map(values))
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    print(f"Wrote .env and team.env in {folder}. Give team.env to the team's members in private.")


if __name__ == "__main__":
    main()
