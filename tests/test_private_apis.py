"""The undocumented library APIs that the app uses. After an upgrade, a failure names the one that changed."""

import inspect

import pytest
from starlette.formparsers import MultiPartParser
from streamlit import config
from streamlit.runtime import Runtime
from streamlit.runtime.fragment import MemoryFragmentStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.runtime.state import SafeSessionState, SessionState

from logreg.paths import PLOTLY_SCRIPT_PATH


@pytest.mark.parametrize("name", ["is_history_navigation", "uploaded_file_mgr", "fragment_storage", "session_state"])
def test_script_run_context_has_field(name):
    assert name in ScriptRunContext.__dataclass_fields__


def test_an_upload_can_be_removed_by_its_session_and_its_id():
    assert list(inspect.signature(MemoryUploadedFileManager.remove_file).parameters)[1:] == ["session_id", "file_id"]


def test_a_session_can_be_closed_and_cleared():
    assert all(map(callable, [Runtime.is_active_session, Runtime.close_session, MemoryFragmentStorage.clear]))
    assert SafeSessionState(SessionState(), lambda: None)._state == SessionState()


def test_the_message_cache_has_its_hidden_option():
    assert "global.minCachedMessageSize" in config.get_config_options()


def test_multipart_spool_size_is_configurable():
    assert "self.spool_max_size" in inspect.getsource(MultiPartParser)


@pytest.mark.parametrize("name", ["_fullLayout", "._offset", "._length", ".c2p", ".p2c"])
def test_plotly_axes_have_attribute(name):
    assert name in PLOTLY_SCRIPT_PATH.read_text("utf-8")
