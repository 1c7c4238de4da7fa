"""Stand-ins for a model and an embedder."""

import json

from counterplay.llm import Reply, Usage
from counterplay.llm.embedding import open_embedder
from counterplay.memory import Memory, Triplet

IN_DRAWER, ON_PIANO = Triplet("key", "is in", "drawer"), Triplet("key", "is on", "piano")


def opened(path=None, reader=None, **options):
    return Memory(path, reader, **{"embedder": "hashing", **options})


def triplets(facts):
    return [fact.triplet for fact in facts]


class ScriptedModel:
    """Answers each kind of call from a list of replies, the last of which repeats, or from a function."""

    name = "scripted"

    def __init__(self, **replies):
        self.replies = replies
        self.requests = []

    def asked(self, call):
        return [request for request in self.requests if request.schema["title"] == call]

    def complete(self, request):
        self.requests.append(request)
        script = self.replies[request.schema["title"]]
        reply = script(request) if callable(script) else script.pop(0) if len(script) > 1 else script[0]
        if isinstance(reply, Exception):
            raise reply
        return Reply(reply if isinstance(reply, str) else json.dumps(reply), Usage(10, 2))


class CountingEmbedder:
    name = "hashing"

    def __init__(self):
        self.texts = []

    def embed(self, texts):
        self.texts += texts
        return open_embedder("hashing").embed(texts)
