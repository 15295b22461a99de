"""The prompt in which a causal language model is asked about a pair, and the words that it answers with."""

import json
import re
from dataclasses import dataclass
from typing import Any

from entail_core.encoder.model_files import ModelFiles
from entail_core.errors import ModelError, first_line

PROMPT_FILE = "prompt.json"
ANSWERS_FILE = "1_LogitScore/config.json"
QUERY = "{query}"
DOCUMENT = "{document}"
_FIXED_DATE = "{% macro strftime_now(format) %}1 January 2025{% endmacro %}"
"""Some chat templates print today's date, which would make the scores change from day to day."""


@dataclass(frozen=True)
class Prompt:
    template: tuple[str, ...]
    """Parts that are tokenized one by one. Between them they hold `QUERY` and `DOCUMENT` once each."""
    yes: str | int = "yes"
    """A word of one token, or a token's id."""
    no: str | int | None = "no"
    """None for a model that was trained on the logit of `yes` alone."""

    @property
    def holds_the_pair(self) -> bool:
        text = "".join(self.template)
        return text.count(QUERY) == 1 and text.count(DOCUMENT) == 1

    def as_file(self) -> bytes:
        return json.dumps(vars(self), indent=2).encode()


# A reranker works only with the exact words that it was trained on, so these are its publisher's.
_QWEN3_SYSTEM = (
    "Judge whether the Document meets the requirements based on the Query and the Instruct provided. "
    'Note that the answer can only be "yes" or "no".'
)
_QWEN3_USER = (
    "<Instruct>: Given a web search query, retrieve relevant passages that answer the query\n"
    f"<Query>: {QUERY}\n<Document>: {DOCUMENT}"
)
_QWEN3 = Prompt(
    (
        f"<|im_start|>system\n{_QWEN3_SYSTEM}<|im_end|>\n<|im_start|>user\n",
        _QWEN3_USER,
        "<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n",
    )
)
_BGE_GEMMA = Prompt(
    (
        "<bos>",
        f"A: {QUERY}",
        "\n",
        f"B: {DOCUMENT}",
        "\n",
        "Given a query A and a passage B, determine whether the passage contains an answer to the query by providing "
        "a prediction of either 'Yes' or 'No'.",
    ),
    yes="Yes",
    no=None,
)
_MXBAI = Prompt(
    (
        "<|im_start|>system\nYou are Qwen, created by Alibaba Cloud. You are a helpful assistant.<|im_end|>\n"
        "<|im_start|>user\n",
        f"query: {QUERY}",
        "\n",
        f"document: {DOCUMENT}",
        "\n",
        "You are a search relevance expert who evaluates how well documents match search queries. For each "
        "query-document pair, carefully analyze the semantic relationship between them, then provide your binary "
        "relevance judgment (0 for not relevant, 1 for relevant).\nRelevance:",
        "<|im_end|>\n<|im_start|>assistant\n",
    ),
    yes="1",
    no="0",
)
_PUBLISHED = {"qwen3-reranker": _QWEN3, "bge-reranker-v2-gemma": _BGE_GEMMA, r"mxbai-rerank-\w+-v2": _MXBAI}


def find_prompt(model: ModelFiles, tokenizer: Any) -> Prompt:
    """The prompt in `PROMPT_FILE`, or else the one that the model declares or was published with, or a general one.

    `tokenizer` is the model's tokenizer in transformers.
    """
    if prompt := prompt_from_file(model) or prompt_implied_by_name(model):
        return prompt
    answers = _declared_answers(model)
    if answers or _names_the_pairs_roles(tokenizer.chat_template):
        return _declared_prompt(model, tokenizer, answers)
    return _general_prompt(model, tokenizer)


def prompt_from_file(model: ModelFiles) -> Prompt | None:
    if model.read_file(PROMPT_FILE) is None:
        return None
    fields = model.read_json(PROMPT_FILE)
    template = fields.pop("template", None)
    parts = template if isinstance(template, list) else [template]
    if fields.keys() <= {"yes", "no"} and all(isinstance(part, str) for part in parts):
        prompt = Prompt(tuple(parts), **fields)
        if prompt.holds_the_pair and isinstance(prompt.yes, str | int) and isinstance(prompt.no, str | int | None):
            return prompt
    raise ModelError(
        f'{PROMPT_FILE} of {model.name} needs a "template" that holds {QUERY} and {DOCUMENT} once each. '
        'Its only other keys are "yes" and "no", each a word or a token id'
    )


def prompt_implied_by_name(model: ModelFiles) -> Prompt | None:
    """The published prompt of a well-known reranker whose files declare none."""
    if not model.is_causal or model.read_file(PROMPT_FILE) is not None or _declared_answers(model):
        return None
    # A folder is known by its own name, or in the hub's cache by its repository's. Other parents say nothing of it.
    name = re.sub(r"/snapshots/\w+$", "", model.name).rpartition("/")[2]
    names = f"{name} {model.config.get('_name_or_path', '')}".lower().replace("_", "-")
    return next((prompt for pattern, prompt in _PUBLISHED.items() if re.search(pattern, names)), None)


def _declared_answers(model: ModelFiles) -> dict[str, Any]:
    """The settings of sentence-transformers' `LogitScore` module, which name the answers' tokens."""
    return model.read_json(ANSWERS_FILE)


def _names_the_pairs_roles(chat_template: object) -> bool:
    """Whether it is a reranker's template, which takes messages in the roles "query" and "document"."""
    return all(re.search(f"[\"']{role}[\"']", str(chat_template)) for role in ("query", "document"))


def _declared_prompt(model: ModelFiles, tokenizer: Any, answers: dict[str, Any]) -> Prompt:
    """The prompt as sentence-transformers' `CrossEncoder` builds it from the model's files."""
    settings = model.read_json("config_sentence_transformers.json")
    module = model.read_json("sentence_bert_config.json")
    contents = {"query": QUERY, "document": DOCUMENT}
    if instruction := (settings.get("prompts") or {}).get(settings.get("default_prompt_name")):
        contents = {"system": instruction, **contents}
    messages: list[dict[str, Any]] = [{"role": role, "content": text} for role, text in contents.items()]
    if (module.get("modality_config") or {}).get("message", {}).get("format") == "structured":
        for message in messages:
            message["content"] = [{"type": "text", "text": message["content"]}]
    options = (module.get("processing_kwargs") or {}).get("chat_template", {})
    template = _rendered(model, tokenizer, messages, **options)
    if not answers:
        return Prompt(template)
    if not isinstance(answers.get("true_token_id"), int):
        raise ModelError(f"{ANSWERS_FILE} of {model.name} has no true_token_id")
    return Prompt(template, answers["true_token_id"], answers.get("false_token_id"))


def _general_prompt(model: ModelFiles, tokenizer: Any) -> Prompt:
    """Qwen3-Reranker's question, in the model's own chat format if it has one."""
    # Qwen3-Reranker's first release declares nothing, and only its name tells it from Qwen3.
    if model.config.get("model_type") == "qwen3" and "<|im_start|>" in tokenizer.get_added_vocab():
        return _QWEN3
    question = f"{_QWEN3_SYSTEM}\n{_QWEN3_USER}"
    if not tokenizer.chat_template:
        return Prompt((f"{tokenizer.bos_token or ''}{question}\n<Answer>:\n",))
    options = {"add_generation_prompt": True, "enable_thinking": False}
    with_system = [{"role": "system", "content": _QWEN3_SYSTEM}, {"role": "user", "content": _QWEN3_USER}]
    try:
        return Prompt(_rendered(model, tokenizer, with_system, **options))
    except ModelError:  # Gemma's template, among others, refuses a system message.
        return Prompt(_rendered(model, tokenizer, [{"role": "user", "content": question}], **options))


def _rendered(model: ModelFiles, tokenizer: Any, messages: list[dict[str, Any]], **options: Any) -> tuple[str, ...]:
    """transformers renders a template in Jinja's sandbox. It sees only placeholders, never a decision's text."""
    remedy = f"give its prompt in a {PROMPT_FILE} beside its config.json"
    try:
        template = tokenizer.get_chat_template(options.get("chat_template"))
        if "strftime_now" in template:
            template = _FIXED_DATE + template
        text = tokenizer.apply_chat_template(messages, **options | {"chat_template": template, "tokenize": False})
    except Exception as error:  # A template can raise anything.
        raise ModelError(f"the chat template of {model.name} failed ({first_line(error)}): {remedy}") from error
    if not Prompt((text,)).holds_the_pair:
        raise ModelError(f"the chat template of {model.name} does not show each text of a pair once: {remedy}")
    return (text,)
