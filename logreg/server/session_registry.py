"""Objects that a route may use on behalf of one session, looked up by a secret that only its browser receives."""

import secrets
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request


@dataclass(eq=False)
class SessionResource:
    secret: str = field(default_factory=secrets.token_urlsafe, kw_only=True)


class SessionRegistry[Resource: SessionResource]:
    """Only session state references a resource strongly, so it expires with its session."""

    def __init__(self, state_key: str, header_name: str) -> None:
        self._state_key = state_key
        self._header_name = header_name  # the secret is sent in a header, since URLs are logged
        self._by_secret: WeakValueDictionary[str, Resource] = WeakValueDictionary()

    def get_session_resources(self) -> dict[str, Resource]:
        """Return the current session's resources by key. Deleting an item revokes its secret."""
        return st.session_state.setdefault(self._state_key, {})

    def get_or_register(self, key: str, default: Resource) -> Resource:
        """Return the current session's resource for `key`, whose secret is stable across reruns."""
        resource = self.get_session_resources().setdefault(key, default)
        self._by_secret[resource.secret] = resource
        return resource

    def find_resource(self, request: Request) -> Resource | None:
        """Return the resource whose secret is in the request's header."""
        return self._by_secret.get(request.headers.get(self._header_name, ""))
