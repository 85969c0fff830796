# One image for the Prefect server, MLflow and the workers. Build it from the repository's root.
FROM python:3.11-slim

ENV POSTERITY_CACHE=/opt/posterity PIP_NO_CACHE_DIR=1

COPY . /usr/src/posterity
RUN pip install --constraint /usr/src/posterity/constraints.txt "/usr/src/posterity[all]" \
    && useradd --create-home posterity \
    && install -d -o posterity /opt/posterity /var/lib/prefect /var/lib/mlflow

USER posterity
WORKDIR /home/posterity

# Installs CmdStan and compiles the Stan program, so that no worker has to.
RUN python -c "from posterity.stan.cache import executable; executable()"
