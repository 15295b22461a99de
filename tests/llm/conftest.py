import shutil
import sys
from pathlib import Path

import pytest

from tests.llm.servers import Stub, llama_server

CONTEXT_TOKENS = 1_024


@pytest.fixture(autouse=True)
def no_developers_key(monkeypatch):
    for name in ("ENTAIL_LLM_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def stub():
    with Stub() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    program = shutil.which("llama-server") or shutil.which("llama-server", path=Path(sys.prefix, "llama/bin"))
    if not program:
        pytest.skip("llama.cpp is not installed: `make test` gets it where micromamba is at hand")
    with llama_server(program, tmp_path_factory.mktemp("llama"), CONTEXT_TOKENS) as url:
        yield url
