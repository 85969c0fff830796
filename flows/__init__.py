"""Prefect flows and the services that they run on."""
