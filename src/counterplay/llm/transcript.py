"""A request as chat messages, or as one text for back ends without turns."""

import json

from counterplay.llm.interface import Request


def chat_messages(request: Request, *, state_schema: bool) -> list[dict[str, str]]:
    prompt = request.prompt
    if state_schema and request.schema is not None:
        schema = json.dumps(request.schema, ensure_ascii=False)
        prompt = f"{prompt}\n\nReply with JSON that fits this schema: {schema}"
    system = [{"role": "system", "content": request.system}] if request.system else []
    # Mistral, and vLLM with its models, refuse an empty turn.
    history = [
        {"role": turn.role, "content": turn.text if turn.text.strip() else "(nothing)"}
        for turn in request.history
    ]
    return [*system, *history, {"role": "user", "content": prompt}]


def plain_text(request: Request, *, state_schema: bool) -> str:
    messages = chat_messages(request, state_schema=state_schema)
    if not request.history:
        return "\n\n".join(message["content"] for message in messages)
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)
