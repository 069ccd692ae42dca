"""The ASGI layer: routes, request scheduling, start-up and session cleanup."""
