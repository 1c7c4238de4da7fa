"""A chat completions server on 127.0.0.1 whose behaviour a test scripts."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, *, model="stand-in-1", finish="stop", logprobs=None):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    if logprobs:
        choice["logprobs"] = {
            "content": [
                {
                    "token": token,
                    "logprob": others.get(token, 0),
                    "top_logprobs": [{"token": other, "logprob": value} for other, value in others.items()],
                }
                for token, others in logprobs
            ]
        }
    usage = {"prompt_tokens": 11, "completion_tokens": 3, "total_tokens": 14}
    return 200, {"object": "chat.completion", "model": model, "choices": [choice], "usage": usage}, {}


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): v for name, v in headers.items()}


def reasoner(tokens, answer=None):
    """A model whose hidden reasoning counts against the limit, and which refuses what OpenAI's do."""

    def respond(request, number):
        if "max_tokens" in request:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        if request.get("max_completion_tokens", tokens + 1) <= tokens:
            return completion("", finish="length")
        return completion(
            answer or json.dumps(_instance(request["response_format"]["json_schema"]["schema"]))
        )

    return respond


def _instance(schema):
    match schema:
        case {"enum": [first, *_]}:
            return first
        case {"properties": properties}:
            return {name: _instance(each) for name, each in properties.items()}
        case {"items": item}:
            return [_instance(item)] * schema.get("minItems", 0)
    return {"string": "UP", "integer": 5, "boolean": True}[schema["type"]]


class ChatServer(ThreadingHTTPServer):
    """`respond(request, number)` gives a status, body and headers, or None to hang until the end."""

    request_queue_size = 64

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.keys = []
        self.turn = threading.Lock()
        self.ending = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.ending.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.turn:
            number = len(server.requests)
            server.requests.append(request)
            server.keys.append(self.headers["Authorization"])
        response = server.respond(request, number)
        if response is None:
            server.ending.wait(60)
            return
        status, body, headers = response
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
