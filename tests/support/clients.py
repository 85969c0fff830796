"""Clients for the services that a test has started, each with an explicit address."""

import httpx
import s3fs

from drills.bench import wait_for


def prefect_api(settings):
    user, password = settings["PREFECT_API_AUTH_STRING"].split(":")
    return _caller(settings["PREFECT_API_URL"], (user, password))


def mlflow_api(settings):
    login = settings["MLFLOW_TRACKING_USERNAME"], settings["MLFLOW_TRACKING_PASSWORD"]
    return _caller(f"{settings['MLFLOW_TRACKING_URI']}/api/2.0/mlflow", login)


def _caller(base, login):
    def call(path, body=None, **query):
        """POST `body` if there is one, and else GET. Return the answer's JSON."""
        method = "GET" if body is None else "POST"
        options = {"json": body, "params": query, "auth": login, "timeout": 120, "trust_env": False}

        def answer():
            # Prefect answers 503 while its database is busy, and its own client tries again too.
            response = httpx.request(method, base + path, **options)
            return response.status_code != 503 and response

        return wait_for(answer, path).raise_for_status().json()

    return call


def mlflow_runs(settings, name):
    """Return the runs of the experiment `name`, if there is one."""
    mlflow = mlflow_api(settings)
    experiments = mlflow("/experiments/search", {"max_results": 100})["experiments"]
    ids = [found["experiment_id"] for found in experiments if found["name"] == name]
    return mlflow("/runs/search", {"experiment_ids": ids}).get("runs", [])


def s3_client(settings):
    return s3fs.S3FileSystem(
        endpoint_url=settings["AWS_ENDPOINT_URL"],
        key=settings["AWS_ACCESS_KEY_ID"],
        secret=settings["AWS_SECRET_ACCESS_KEY"],
        client_kwargs={"region_name": settings["AWS_DEFAULT_REGION"]},
        use_listings_cache=False,
    )
