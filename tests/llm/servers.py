"""llama.cpp with a real small model, and a stub that stages the faults which no real server makes on demand."""

import json
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from tests.services import free_ports, kill_tree, wait_for

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "smollm2"
KEY = "invented-key-4f1c9a"
CHECK_STATEMENT = "<statement>Reasons may be brief.</statement>"


def write_gguf(file):
    """The hub has the model as safetensors, and conda-forge's llama.cpp comes without the script that converts it."""
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    folder = Path(snapshot_download(SMALL_MODEL, allow_patterns=["*.json", "*.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = json.loads((folder / "vocab.json").read_bytes())
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if "<|" in token else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):
            # transformers keeps the two halves of a rotary pair apart, and llama.cpp keeps them side by side.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(program, folder, context_tokens):
    """Yields the base URL."""
    write_gguf(folder / "model.gguf")
    (port,) = free_ports(1)
    command = [program, "--model", folder / "model.gguf", "--alias", NAME, "--api-key", KEY, "--offline"]
    command += ["--host", "127.0.0.1", "--port", port, "--ctx-size", context_tokens, "--parallel", 1, "--threads", 1]
    with open(folder / "log", "wb") as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log)

    def is_ready():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    try:
        wait_for(is_ready, 60, lambda: (folder / "log").read_text()[-2000:])
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        kill_tree(process)


def completion(content, finish_reason="stop", **message):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    return 200, {"model": "stub", "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def failure(status, message="it went wrong", **headers):
    return status, {"error": {"message": message}}, {"retry-after-ms": "1", **headers}


def first_label(request):
    return completion({"cited": ["A"], "possible": []})


class Stub(ThreadingHTTPServer):
    """`reply` maps a request's JSON to a status, a body and perhaps headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = first_label
        self.reply_to_check = first_label
        self.models = ["stub"]
        self.delay = 0
        self.requests = []
        """Without the first check."""
        self.headers = []
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def replies(self, *replies):
        """Give these in turn, and then the last one for ever."""
        waiting = list(replies)
        self.reply = lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        stub = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        stub.headers.append({name.lower(): value for name, value in self.headers.items()})
        if CHECK_STATEMENT in request["messages"][-1]["content"]:
            self._send(*stub.reply_to_check(request))
            return
        with stub.lock:
            stub.requests.append(request)
            stub.at_once += 1
            stub.most_at_once = max(stub.most_at_once, stub.at_once)
            reply = stub.reply(request)
        time.sleep(stub.delay)
        with stub.lock:
            stub.at_once -= 1
        self._send(*reply)

    def _send(self, status, body, headers=None):
        is_page = isinstance(body, str)
        content = (body if is_page else json.dumps(body)).encode()
        headers = {"content-type": "text/html" if is_page else "application/json", **(headers or {})}
        with suppress(OSError):  # The client may have timed out.
            self.send_response(status)
            for name, value in {**headers, "content-length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
